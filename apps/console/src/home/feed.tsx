import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Card, Time } from '../ui/index.js';
import styles from './home.module.css';

interface FeedProps {
  title: string;
  more?: { name: string; to: string };
  /** In place of no entries. */
  empty: string;
  children: ReactNode[];
}

export function Feed({ title, more, empty, children }: FeedProps): ReactNode {
  return (
    <Card title={title} actions={more && <Link to={more.to}>{more.name}</Link>} flush>
      {children.length > 0 ? <ul>{children}</ul> : <p className={styles.nothing}>{empty}</p>}
    </Card>
  );
}

interface EntryProps {
  icon: ReactNode;
  title: string;
  to: string;
  details: (string | null | undefined | false)[];
  badge?: ReactNode;
  at: string;
}

export function Entry({ icon, title, to, details, badge, at }: EntryProps): ReactNode {
  return (
    <li className={styles.entry}>
      <span className={styles.icon}>{icon}</span>
      <div className={styles.line}>
        <Link to={to} className="truncate" title={title}>
          {title}
        </Link>
        {badge}
      </div>
      <small className={styles.line}>
        <span className="truncate">{details.filter(Boolean).join(' · ')}</span>
        <Time at={at} />
      </small>
    </li>
  );
}
