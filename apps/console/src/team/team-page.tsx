import type { ReactNode } from 'react';
import { useViewer } from '../shell/viewer.js';
import { Page } from '../ui/index.js';
import { useIsAdmin } from './lookups.js';
import styles from './team.module.css';

const TABS = [
  { name: 'Members', to: '/tenant/members', end: true },
  { name: 'Invitations', to: '/tenant/members/invitations' },
  { name: 'Groups', to: '/tenant/members/groups' },
];

export function TeamPage({ actions, children }: { actions: ReactNode; children: ReactNode }): ReactNode {
  const isAdmin = useIsAdmin();
  return (
    <Page
      title="Members"
      description={`Who has access to ${useViewer().me.tenant.slug}, and what they may do.`}
      tabs={isAdmin ? TABS : undefined}
      actions={isAdmin && actions}
    >
      <div className={`stack ${styles.roomy}`}>{children}</div>
    </Page>
  );
}
