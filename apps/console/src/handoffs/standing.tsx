import type { ReactNode } from 'react';
import type { Handoff, HandoffState } from '#libs/contract';
import { useViewer } from '../shell/viewer.js';
import { Badge, Who, type Tone } from '../ui/index.js';

export const STATES: Record<HandoffState, { name: string; tone: Tone }> = {
  open: { name: 'Open', tone: 'accent' },
  accepted: { name: 'Accepted', tone: 'success' },
  expired: { name: 'Expired', tone: 'neutral' },
  cancelled: { name: 'Cancelled', tone: 'neutral' },
};

export const titleOf = ({ title }: Handoff): string => title || 'Untitled handoff';

export function StateBadge({ handoff: { state, declined_by_user: decliner } }: { handoff: Handoff }): ReactNode {
  if (state === 'open' && decliner) return <Badge tone="warning">Declined</Badge>;
  return <Badge tone={STATES[state].tone}>{STATES[state].name}</Badge>;
}

export function Party({ email }: { email: string }): ReactNode {
  return email === useViewer().me.member.email ? 'You' : <Who email={email} />;
}

/** Who has it, or who may have it. */
export function Recipient({ handoff }: { handoff: Handoff }): ReactNode {
  const email = handoff.accepted_by_user?.email ?? handoff.to_user_email;
  return email ? <Party email={email} /> : <span className="muted">Anyone</span>;
}
