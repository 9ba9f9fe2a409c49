import { structuredPatch, type StructuredPatchHunk } from 'diff';
import { useMemo, type ReactNode } from 'react';
import styles from './diff.module.css';

const PATIENCE_MS = 300;
const KINDS: Record<string, string> = { '+': 'added', '-': 'removed' };

const linesOf = (text: string): string[] => (text ? text.replace(/\n$/, '').split('\n') : []);

/** Texts that are too far apart to compare quickly are shown as one replaced by the other. */
export function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: PATIENCE_MS });
  if (patch) return patch.hunks;
  const [old, now] = [linesOf(before), linesOf(after)];
  const lines = [...old.map((line) => `-${line}`), ...now.map((line) => `+${line}`)];
  return [{ oldStart: 1, oldLines: old.length, newStart: 1, newLines: now.length, lines }];
}

/** Without `numbered`, for pieces of a file whose place in it is not known. */
export function Diff({
  before,
  after,
  numbered = true,
}: {
  before: string;
  after: string;
  numbered?: boolean;
}): ReactNode {
  const hunks = useMemo(() => hunksOf(before, after), [before, after]);
  return hunks.length > 0 ? <Hunks hunks={hunks} numbered={numbered} /> : <p className={styles.same}>No difference.</p>;
}

export function Hunks({ hunks, numbered }: { hunks: StructuredPatchHunk[]; numbered?: boolean }): ReactNode {
  return (
    <div className={styles.diff} data-numbered={numbered || undefined}>
      {hunks.map((hunk, index) => (
        <Hunk key={index} {...hunk} />
      ))}
    </div>
  );
}

function Hunk({ oldStart, newStart, lines }: StructuredPatchHunk): ReactNode {
  const rows = [];
  let [old, now] = [oldStart, newStart];
  for (const line of lines) {
    const sign = line[0] ?? ' ';
    if (sign === '\\') continue;
    rows.push(
      <div key={rows.length} data-kind={KINDS[sign]} data-old={sign === '+' ? '' : old++}>
        <span data-new={sign === '-' ? '' : now++}>{sign}</span>
        <span>{line.slice(1)}</span>
      </div>,
    );
  }
  return <div className={styles.hunk}>{rows}</div>;
}
