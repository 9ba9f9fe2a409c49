import type { ReactNode } from 'react';
import type { Tone } from '../ui/index.js';
import styles from './oversight.module.css';

interface GaugeProps {
  name: string;
  /** Of the whole, from 0 to 1. */
  part: number;
  tone?: Tone;
  children: ReactNode;
}

export function Gauge({ name, part, tone = 'accent', children }: GaugeProps): ReactNode {
  const percent = Math.min(part, 1) * 100;
  return (
    <div className={styles.gauge}>
      <span className="truncate" title={name}>
        {name}
      </span>
      <span className="muted">{children}</span>
      <div role="meter" aria-label={name} aria-valuenow={Math.round(percent)}>
        <i data-tone={tone} style={{ width: `${percent}%` }} />
      </div>
    </div>
  );
}

export function Quota({
  name,
  used,
  limit,
  format,
}: {
  name: string;
  used: number;
  limit: number;
  format: (value: number) => string;
}): ReactNode {
  const part = used / limit;
  return (
    <Gauge name={name} part={part} tone={part >= 1 ? 'danger' : part >= 0.8 ? 'warning' : 'accent'}>
      {format(used)} of {format(limit)}
    </Gauge>
  );
}
