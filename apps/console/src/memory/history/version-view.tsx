import type { ReactNode } from 'react';
import { route, type MemoryDiff, type MemoryVersion } from '#libs/contract';
import { isCode } from '../../api/client.js';
import { useGet } from '../../api/hooks.js';
import { Diff } from '../../content/diff.js';
import { Card, formatMoment, Loaded, Notice, Select, useFilters } from '../../ui/index.js';
import { Note } from '../browse/note.js';
import { Byline } from '../byline.js';
import { asEdited } from '../edit/line-ends.js';
import styles from './history.module.css';
import { RedactButton, RestoreButton } from './version-actions.js';
import { useMemoryContext } from './versions.js';

/** `show` is `change`, `page`, or the id of the version to compare it with. */
export function VersionView({ version }: { version: MemoryVersion }): ReactNode {
  const [{ versions, latest }, [filters, setFilters]] = [useMemoryContext(), useFilters({ show: 'change' })];
  const others = versions.filter(({ id, redacted_at }) => id !== version.id && !redacted_at);
  const options = [
    { value: 'change', name: 'What it changed' },
    { value: 'page', name: 'The whole page' },
    ...others.map(({ id, created_at, author }) => ({
      value: id,
      name: id === latest.id ? 'Against the latest version' : `Against ${formatMoment(created_at)}, ${author.email}`,
    })),
  ];
  const show = options.some(({ value }) => value === filters.show) ? filters.show : 'change';
  const other = others.find(({ id }) => id === show);
  const [older, newer] = other && other.created_at > version.created_at ? [version, other] : [other, version];
  return (
    <div className="stack">
      <div className="row">
        <Byline of={version} />
        <div className="row at-end">
          <RedactButton version={version} />
          <RestoreButton version={version} />
        </div>
      </div>
      {version.redacted_at ? (
        <Notice>Its text and path were redacted on {formatMoment(version.redacted_at)}.</Notice>
      ) : (
        <>
          <Select
            bare
            label="Show"
            options={options}
            value={show}
            onChange={({ target }) => setFilters({ show: target.value })}
          />
          {show === 'page' ? (
            <Note path={version.path ?? '/'} content={version.content ?? ''} />
          ) : (
            <Change from={older?.id} to={newer} />
          )}
        </>
      )}
    </div>
  );
}

/** With no `from`, the server says which version came before, or why that is gone. */
function Change({ from, to }: { from: string | undefined; to: MemoryVersion }): ReactNode {
  const diff = useGet<MemoryDiff>(route`/v1/memory_versions/${to.id}/diff`, { from });
  if (isCode(diff.error, 'memory_version_unavailable')) {
    return (
      <>
        <Notice>The version before it is redacted or past retention, so this is its whole text.</Notice>
        <Note path={to.path ?? '/'} content={to.content ?? ''} />
      </>
    );
  }
  return <Loaded query={diff}>{(found) => <Lines diff={found} />}</Loaded>;
}

function Lines({ diff: { from, to } }: { diff: MemoryDiff }): ReactNode {
  const before = useGet<MemoryVersion>(route`/v1/memory_versions/${from?.id ?? to.id}`);
  const after = useGet<MemoryVersion>(route`/v1/memory_versions/${to.id}`);
  function compare(old: string, now: string): ReactNode {
    if (old !== now && asEdited(old) === asEdited(now))
      return <p className={styles.remark}>Only line ends or the byte order mark differ.</p>;
    return <Diff before={asEdited(old)} after={asEdited(now)} />;
  }
  return (
    <Card flush>
      {from && from.path !== to.path && (
        <p className={styles.remark}>
          Moved from <code>{from.path}</code> to <code>{to.path}</code>
        </p>
      )}
      <Loaded query={before}>
        {(old) => <Loaded query={after}>{(now) => compare((from && old.content) ?? '', now.content ?? '')}</Loaded>}
      </Loaded>
    </Card>
  );
}
