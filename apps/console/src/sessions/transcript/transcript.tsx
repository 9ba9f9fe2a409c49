import { ArrowDown } from 'lucide-react';
import { useImperativeHandle, useMemo, useRef, useState, type KeyboardEvent, type ReactNode, type Ref } from 'react';
import { Button } from '../../ui/index.js';
import type { Row } from '../log/rows.js';
import { FoldsContext, withToggled, type Folds } from './folds.js';
import { RowView } from './row-view.js';
import styles from './transcript.module.css';
import { useScroller } from './use-scroller.js';

export interface TranscriptHandle {
  scrollToEnd: () => void;
}

interface TranscriptProps {
  rows: Row[];
  owner: string;
  marked: number | undefined;
  ref: Ref<TranscriptHandle>;
}

export function Transcript({ rows, owner, marked, ref }: TranscriptProps): ReactNode {
  const element = useRef<HTMLDivElement>(null);
  const [{ toggled, among }, setToggled] = useState<{ toggled: ReadonlySet<string>; among?: Row[] }>({
    toggled: new Set(),
  });
  const folds = useMemo<Folds>(
    () => ({ toggled, toggle: (key) => setToggled({ toggled: withToggled(toggled, key), among: rows }) }),
    [toggled, rows],
  );
  const scroller = useScroller({ element, rows, marked, holdsTop: among === rows });
  useImperativeHandle(ref, () => scroller, [scroller]);

  // The browser's own jump aims at a height that is only estimated.
  function jump(event: KeyboardEvent): void {
    if (event.key !== 'Home' && event.key !== 'End') return;
    event.preventDefault();
    element.current?.focus();
    if (event.key === 'End') scroller.scrollToEnd();
    else scroller.scrollToOffset(0);
  }

  const items = scroller.getVirtualItems();
  const isBehind = (scroller.range?.endIndex ?? Infinity) < rows.length - 1;
  return (
    <div className={styles.frame}>
      <div
        ref={element}
        role="region"
        aria-label="Transcript"
        tabIndex={0}
        className={styles.scroller}
        onKeyDown={jump}
      >
        <div className={styles.column} style={{ height: scroller.getTotalSize() }}>
          <FoldsContext value={folds}>
            {items.map(({ key, index, start }) => (
              <div key={key} ref={scroller.measureElement} data-index={index} style={{ top: start }}>
                {rows[index] && <RowView row={rows[index]} owner={owner} isMarked={index === marked} />}
              </div>
            ))}
          </FoldsContext>
        </div>
      </div>
      {isBehind && (
        <div className={styles.latest}>
          <Button icon={ArrowDown} onClick={() => scroller.scrollToEnd()}>
            Jump to latest
          </Button>
        </div>
      )}
    </div>
  );
}
