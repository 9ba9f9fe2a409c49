import { FileText, Forward, MessagesSquare } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import type { SearchHit } from '#libs/contract';
import { useProjects, useStores } from '../api/lookups.js';
import type { Paths } from '../paths.js';
import { Badge, harnessName, Time } from '../ui/index.js';
import styles from './search.module.css';

const KINDS = {
  memory: { name: 'Memory', icon: FileText },
  session: { name: 'Session', icon: MessagesSquare },
  handoff: { name: 'Handoff', icon: Forward },
};
/** How much of a snippet may stand before its first match, where there is room for only a line or two. */
const LEAD = 40;

export function addressOf(hit: SearchHit, paths: Paths): string {
  if (hit.type === 'memory') return paths.memory(hit.memory_store_id, hit.id);
  return hit.type === 'session' ? paths.session(hit.id, hit.seq) : paths.handoff(hit.id);
}

function flagOf(hit: SearchHit): string | undefined {
  if (hit.type === 'handoff')
    return { open: 'Open', accepted: undefined, expired: 'Expired', cancelled: 'Cancelled' }[hit.state];
  if (hit.type === 'session') return undefined;
  return hit.expired ? 'Expired' : hit.superseded_by ? 'Superseded' : undefined;
}

/** A snippet is Markdown put on one line, where the marks of headings, quotes and bold text are only noise. */
const unmarked = (text: string): string => text.replace(/\*\*|`+|(?<=^|\s|…)(?:#{1,6}|>)(?: |$)/g, '');

function Snippet({ hit: { type, snippet, highlights }, brief }: { hit: SearchHit; brief?: boolean }): ReactNode {
  // A session's may be a command, in which they mean something.
  const plain = type === 'session' ? String : unmarked;
  const first = highlights[0]?.start ?? 0;
  const from = brief && first > LEAD ? snippet.lastIndexOf(' ', first - LEAD / 2) + 1 : 0;
  return (
    <span className={styles.snippet} data-brief={brief}>
      {from > 0 && '…'}
      {highlights.map(({ start, end }, index) => (
        <Fragment key={start}>
          {plain(snippet.slice(highlights[index - 1]?.end ?? from, start))}
          <mark>{snippet.slice(start, end)}</mark>
        </Fragment>
      ))}
      {plain(snippet.slice(highlights.at(-1)?.end))}
    </span>
  );
}

function useWhere(hit: SearchHit): (string | null | undefined)[] {
  const [projects, stores] = [useProjects().data, useStores().data];
  if (hit.type === 'memory') return [stores?.find(({ id }) => id === hit.memory_store_id)?.name, hit.path.slice(1)];
  return [projects?.find(({ id }) => id === hit.project_id)?.name, hit.harness && harnessName(hit.harness)];
}

export function Hit({ hit, brief }: { hit: SearchHit; brief?: boolean }): ReactNode {
  const { name, icon: Icon } = KINDS[hit.type];
  const [where, flag] = [useWhere(hit), flagOf(hit)];
  const title = hit.title ?? (hit.type === 'memory' ? hit.path.slice(1) : `Untitled ${hit.type}`);
  return (
    <>
      <Icon />
      <span className={styles.hit}>
        <span className={styles.heading}>
          <strong className="truncate">{title}</strong>
          {flag && <Badge>{flag}</Badge>}
          <small className="muted at-end">{brief ? name : <Time at={hit.updated_at} />}</small>
        </span>
        <Snippet hit={hit} brief={brief} />
        {!brief && (
          <small className="muted truncate">{[name, ...where, hit.person.email].filter(Boolean).join(' · ')}</small>
        )}
      </span>
    </>
  );
}
