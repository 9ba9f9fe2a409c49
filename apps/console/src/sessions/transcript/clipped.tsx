import type { ReactNode } from 'react';
import { Hunks } from '../../content/diff.js';
import { formatCount } from '../../ui/index.js';
import { reveal } from './call-view.js';
import type { Change } from './changes.js';
import { useFold } from './folds.js';
import styles from './rows.module.css';

const DIFF_LINES = 60;
const CHARACTERS_A_LINE = 120;

/** With no `id`, under which "show all" is remembered, nothing is clipped. */
type Fold = { id: string | undefined };

function ShowAll({ isOpen, toggle, lines }: { isOpen: boolean; toggle: () => void; lines: number }): ReactNode {
  return (
    <button type="button" className={styles.showAll} onClick={toggle}>
      {isOpen ? 'Show less' : `Show all${lines > 1 ? ` ${formatCount(lines)} lines` : ''}`}
    </button>
  );
}

interface ClippedProps extends Fold {
  text: string;
  lines?: number;
  children?: (shown: string) => ReactNode;
}

const plain = (shown: string): ReactNode => <pre className={styles.plain}>{reveal(shown)}</pre>;

export function Clipped({ id, text, lines = 20, children = plain }: ClippedProps): ReactNode {
  const [isOpen, toggle] = useFold(`${id}:all`);
  const head = text
    .slice(0, lines * CHARACTERS_A_LINE)
    .split('\n', lines)
    .join('\n')
    .toWellFormed();
  if (!id || head.length === text.length) return children(text);
  return (
    <>
      {children(isOpen ? text : head)}
      <ShowAll {...{ isOpen, toggle }} lines={text.split('\n').length} />
    </>
  );
}

export function ClippedChange({ id, change: { hunks, numbered } }: Fold & { change: Change }): ReactNode {
  const [isOpen, toggle] = useFold(`${id}:all`);
  const count = hunks.reduce((sum, { lines }) => sum + lines.length, 0);
  const isLong = id !== undefined && count > DIFF_LINES;
  let room = isLong && !isOpen ? DIFF_LINES : count;
  const shown = [];
  for (const hunk of hunks) {
    const lines = hunk.lines.slice(0, room).map((line) => reveal(line.replace(/\r$/, '')));
    room -= lines.length;
    if (lines.length > 0) shown.push({ ...hunk, lines });
  }
  return (
    <div>
      <Hunks hunks={shown} numbered={numbered} />
      {isLong && <ShowAll {...{ isOpen, toggle }} lines={count} />}
    </div>
  );
}
