import { useMemo, type ReactNode } from 'react';
import { Link } from 'react-router';
import { splitFrontMatter, type MemoryName } from '#libs/contract';
import { Markdown } from '../../content/markdown.js';
import { usePaths } from '../../shell/viewer.js';
import { Badge } from '../../ui/index.js';
import { nameOf, useLinkTargets, useStoreId } from '../store.js';
import styles from './browse.module.css';

const TIERS = new Map([
  ['working', 'Working: under way'],
  ['procedural', 'Procedural: how to'],
  ['semantic', 'Semantic: facts'],
  ['episodic', 'Episodic: what happened'],
]);
const LISTS = new Set(['tags', 'links', 'supersedes', 'files']);
const LABELS = new Map([
  ['files', 'About the files'],
  ['commit', 'True at commit'],
  ['links', 'See also'],
]);

interface NoteProps {
  path: string;
  content: string;
  /** The title, where the page already shows it and whether it is pinned. */
  headed?: string;
  /** More facts. */
  children?: ReactNode;
}

/** A memory's text, with its front matter as facts beside it. */
export function Note({ path, content, headed, children }: NoteProps): ReactNode {
  const [store, paths, targets] = [useStoreId(), usePaths(), useLinkTargets()];
  const { fields, body } = useMemo(() => splitFrontMatter(content), [content]);
  const links = useMemo(() => {
    const addressOf = (target: MemoryName | undefined): string | undefined => target && paths.memory(store, target.id);
    return {
      resolve: (href: string) => addressOf(targets.linked(path, href)),
      resolveName: (name: string) => addressOf(targets.called(path, name)),
    };
  }, [targets, path, paths, store]);
  const text = body.replace(/^\s*#{1,6}[ \t]+([^\r\n]+)/, (line, title: string) =>
    title.trim() === headed ? '' : line,
  );

  function show(name: string, value: string): ReactNode {
    const target = (name === 'links' || name === 'supersedes') && targets.called(path, value);
    if (target) return <MemoryLink key={value} memory={target} />;
    if (name === 'tags') return <Badge key={value}>{value}</Badge>;
    if (['files', 'commit', 'branch'].includes(name)) return <code key={value}>{value}</code>;
    return <p key={value}>{(name === 'tier' && TIERS.get(value.toLowerCase())) || value}</p>;
  }
  const facts = [...fields].flatMap(([name, field]) => {
    const values = (typeof field === 'string' && LISTS.has(name) ? field.split(',') : [field].flat())
      .map((value) => value.trim())
      .filter(Boolean);
    if (values.length === 0 || (headed && (name === 'title' || name === 'pinned'))) return [];
    const label = LABELS.get(name) ?? name.replaceAll('_', ' ').replace(/^./, (first) => first.toUpperCase());
    return (
      <Fact key={name} name={label}>
        {[...new Set(values)].map((value) => show(name, value))}
      </Fact>
    );
  });
  return (
    <div className={styles.page}>
      {text.trim() ? <Markdown {...links}>{text}</Markdown> : <p className="muted">There is no text.</p>}
      {(facts.length > 0 || children) && (
        <dl className={styles.aside}>
          {facts}
          {children}
        </dl>
      )}
    </div>
  );
}

export function Fact({ name, children }: { name: string; children: ReactNode }): ReactNode {
  return (
    <div>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

export function MemoryLink({ memory }: { memory: MemoryName }): ReactNode {
  return (
    <Link to={usePaths().memory(useStoreId(), memory.id)} title={memory.path}>
      {nameOf(memory)}
    </Link>
  );
}
