// Small pieces that the tenant's pages share.
import type { ReactNode } from 'react';
import { Button, Command, Time, useClose } from '../ui/index.js';
import styles from './team.module.css';

interface LeadProps {
  mark: ReactNode;
  name: string;
  badge?: ReactNode;
  children?: ReactNode;
}

/** A row's first cell: what it is, with a line of detail below. */
export function Lead({ mark, name, badge, children }: LeadProps): ReactNode {
  return (
    <div className={styles.lead}>
      {mark}
      <div>
        <div className="row">
          <strong className="truncate">{name}</strong>
          {badge}
        </div>
        {children && <small>{children}</small>}
      </div>
    </div>
  );
}

export function When({ at }: { at: string | null }): ReactNode {
  return at ? <Time at={at} /> : <time className="muted">never</time>;
}

export function Points({ children }: { children: ReactNode }): ReactNode {
  return <ul className={styles.points}>{children}</ul>;
}

export function Choices({ legend, children }: { legend: string; children: ReactNode }): ReactNode {
  return (
    <fieldset className={styles.choices}>
      <legend>{legend}</legend>
      {children}
    </fieldset>
  );
}

export function Columns({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.columns}>{children}</div>;
}

export function ToCopy({ label, children }: { label: string; children: string }): ReactNode {
  return (
    <Choices legend={label}>
      <Command>{children}</Command>
    </Choices>
  );
}

export function Done(): ReactNode {
  return (
    <div className={styles.end}>
      <Button variant="primary" onClick={useClose()}>
        Done
      </Button>
    </div>
  );
}
