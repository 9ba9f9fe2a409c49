import type { ReactNode } from 'react';
import styles from './detail.module.css';

/** A tab that scrolls under the session's heading. */
export function Pane({ label, children }: { label: string; children: ReactNode }): ReactNode {
  return (
    <div role="region" aria-label={label} tabIndex={0} className={styles.pane}>
      <div className="stack">{children}</div>
    </div>
  );
}
