import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { MemoryVersion } from '#libs/contract';
import { usePaths } from '../shell/viewer.js';
import { Time, Who } from '../ui/index.js';
import styles from './memory.module.css';

/** Who wrote a version or a refused text, when, and from which session. */
export function Byline({ of }: { of: Pick<MemoryVersion, 'author' | 'created_by' | 'created_at'> }): ReactNode {
  const paths = usePaths();
  return (
    <span className={styles.byline}>
      <Who email={of.author.email} />
      <Time at={of.created_at} />
      {of.created_by.type === 'session_actor' && <Link to={paths.session(of.created_by.session_id)}>in a session</Link>}
    </span>
  );
}
