import type { ReactNode } from 'react';
import styles from './badge.module.css';

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger';

interface BadgeProps {
  tone?: Tone;
  /** With a dot, for what is going on now. */
  live?: boolean;
  title?: string;
  children: ReactNode;
}

export function Badge({ tone = 'neutral', live, title, children }: BadgeProps): ReactNode {
  return (
    <span className={styles.badge} data-tone={tone} data-live={live || undefined} title={title}>
      {children}
    </span>
  );
}

export function Avatar({ email, size = 18 }: { email: string; size?: number }): ReactNode {
  const hue = new TextEncoder().encode(email).reduce((sum, byte) => (sum * 37 + byte) % 359, 0);
  const style = { width: size, height: size, fontSize: size * 0.52, background: `oklch(0.5 0.11 ${hue})` };
  return <span aria-hidden className={styles.avatar} style={style} data-initial={Array.from(email)[0]} />;
}

export function Who({ email }: { email: string }): ReactNode {
  return (
    <span className={styles.who} title={email}>
      <Avatar email={email} />
      <span className="truncate">{email}</span>
    </span>
  );
}
