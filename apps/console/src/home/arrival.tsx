import type { ReactNode } from 'react';
import type { Page, Session } from '#libs/contract';
import { useGet } from '../api/hooks.js';
import { usePaths } from '../shell/viewer.js';
import { Badge, harnessName, LinkButton, Loaded, Notice, Time } from '../ui/index.js';

const LOOK_MS = 2000;

/** The member's latest recorded session, as soon as there is one. */
export function Arrival(): ReactNode {
  const query = { scope: 'owned', kind: 'attached', include_archived: true, limit: 1 };
  const latest = useGet<Page<Session>>('/v1/sessions', query, { every: LOOK_MS });
  return (
    <div aria-live="polite">
      <Loaded query={latest}>{({ data: [session] }) => (session ? <Arrived {...session} /> : <Listening />)}</Loaded>
    </div>
  );
}

function Listening(): ReactNode {
  return (
    <div className="stack">
      <p className="muted">
        Open your agent in any repository and ask it something. If nothing shows here, <code>carryover doctor</code>{' '}
        says what is in the way.
      </p>
      <div>
        <Badge tone="accent" live>
          Waiting for your first session
        </Badge>
      </div>
    </div>
  );
}

function Arrived({ id, title, harness, created_at: at }: Session): ReactNode {
  const open = (
    <LinkButton variant="primary" to={usePaths().session(id)}>
      Open the session
    </LinkButton>
  );
  return (
    <Notice tone="success" action={open}>
      <strong>You are connected.</strong> A session arrived from {harnessName(harness)} <Time at={at} />
      {title ? `: ${title}` : '.'}
    </Notice>
  );
}
