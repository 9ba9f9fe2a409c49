import type { ReactNode } from 'react';
import { describeRetention, embeddingIdentity, type Descriptor } from '#libs/contract';
import { diffDescriptors, toPlainYaml } from '#libs/descriptor';
import { Diff } from '../../content/diff.js';
import { Notice } from '../../ui/index.js';
import { useRetentionDue, useSecrets } from '../queries.js';
import { secretUsesOf } from '../secret-uses.js';
import styles from './changes.module.css';

type Props = { from: Descriptor; to: Descriptor };

/** The top-level fields that differ. */
export function changedParts({ from, to }: Props): string[] {
  return [...new Set(diffDescriptors(from, to).map(({ field }) => field.replace(/[.[].*/s, '')))];
}

/** Both sides are written out afresh, so that comments and the order of keys make no difference. */
export function Changes({ from, to }: Props): ReactNode {
  return (
    <div className={styles.changes} role="group" aria-label="Changes" tabIndex={0}>
      <Diff before={toPlainYaml(from)} after={toPlainYaml(to)} numbered={false} />
    </div>
  );
}

/** What someone should know before they make a descriptor the active one. */
export function Consequences({ from, to }: Props): ReactNode {
  const due = useRetentionDue(to);
  const { data: secrets } = useSecrets();
  const counts = due.data && describeRetention(due.data);
  const named = [...new Set(secretUsesOf(to).map(({ name }) => name))];
  const missing = secrets ? named.filter((name) => !secrets.some((secret) => secret.name === name)) : [];
  return (
    <>
      {due.isPending && (
        <p role="status" aria-busy className="muted">
          Counting what its retention would delete…
        </p>
      )}
      {due.error && (
        <Notice tone="warning">What its retention would delete could not be counted. {due.error.message}</Notice>
      )}
      {counts && <Notice tone="warning">Within the hour, its retention will delete {counts}.</Notice>}
      {missing.length > 0 && <Notice tone="warning">It names secrets that are not set: {missing.join(', ')}.</Notice>}
      {from.embedding && to.embedding && embeddingIdentity(from.embedding) !== embeddingIdentity(to.embedding) && (
        <Notice tone="warning">
          The embedding model changes. Hosted sessions cannot start until memory is indexed again.
        </Notice>
      )}
    </>
  );
}
