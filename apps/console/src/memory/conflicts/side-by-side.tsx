import { diffLines, diffWordsWithSpace } from 'diff';
import { useMemo, useState, type ReactNode } from 'react';
import { asEdited } from '../edit/line-ends.js';
import styles from './conflicts.module.css';

const PATIENCE_MS = 300;
const WORDS_PATIENCE_MS = 20;
const CONTEXT_LINES = 4;

interface Sides {
  left: string;
  right: string;
}

/** Stretches in which the two are the same, and those between. Texts too far apart to compare quickly are one stretch. */
function stretchesOf(left: string, right: string): Sides[] {
  const changes = diffLines(left, right, { timeout: PATIENCE_MS });
  if (!changes) return [{ left, right }];
  const stretches: Sides[] = [];
  for (const { added, removed, value } of changes) {
    const last = stretches.at(-1);
    if (added && last?.right === '') last.right = value;
    else stretches.push({ left: added ? '' : value, right: removed ? '' : value });
  }
  return stretches;
}

export function SideBySide({ left, right, heads }: Sides & { heads: [ReactNode, ReactNode] }): ReactNode {
  const stretches = useMemo(() => stretchesOf(asEdited(left), asEdited(right)), [left, right]);
  return (
    <>
      <div className={`${styles.pair} ${styles.heads}`}>
        <div>{heads[0]}</div>
        <div>{heads[1]}</div>
      </div>
      <div role="group" aria-label="Both texts" tabIndex={0} className={styles.lines}>
        {stretches.map((sides, index) =>
          sides.left === sides.right ? <Same key={index} text={sides.left} /> : <Different key={index} {...sides} />,
        )}
      </div>
    </>
  );
}

function Same({ text }: { text: string }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const lines = text.split(/(?<=\n)/);
  const hidden = lines.length - 2 * CONTEXT_LINES;
  const both = (shown: string[]): ReactNode => (
    <div className={styles.pair}>
      <div>{shown.join('')}</div>
      <div aria-hidden>{shown.join('')}</div>
    </div>
  );
  if (isOpen || hidden < CONTEXT_LINES) return both(lines);
  return (
    <>
      {both(lines.slice(0, CONTEXT_LINES))}
      <button type="button" className={styles.fold} onClick={() => setOpen(true)}>
        Show {hidden} lines that are the same
      </button>
      {both(lines.slice(-CONTEXT_LINES))}
    </>
  );
}

function Different({ left, right }: Sides): ReactNode {
  const words = useMemo(() => diffWordsWithSpace(left, right, { timeout: WORDS_PATIENCE_MS }), [left, right]);
  return (
    <div className={styles.pair} data-differs>
      <div>
        {words?.map(({ added, removed, value }, index) =>
          removed ? <del key={index}>{value}</del> : !added && value,
        ) ?? left}
      </div>
      <div>
        {words?.map(({ added, removed, value }, index) =>
          added ? <ins key={index}>{value}</ins> : !removed && value,
        ) ?? right}
      </div>
    </div>
  );
}
