import { Ban, Forward, Undo2, type LucideIcon } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { LIMITS, route, type Handoff } from '#libs/contract';
import { useApi } from '../api/hooks.js';
import { usePaths, useViewer } from '../shell/viewer.js';
import { ActionsMenu, Button, Confirm, FormDialog, MenuItem, TextArea, useShow } from '../ui/index.js';
import { RecipientFields, toRecipient } from './recipient-fields.js';
import { titleOf } from './standing.js';

type Of = { handoff: Handoff };

interface Action {
  name: string;
  icon: LucideIcon;
  danger?: boolean;
  Dialog: (props: Of) => ReactNode;
}

function useActions({ state, from_user: from, to_user: to }: Handoff): Action[] {
  const { me, can } = useViewer();
  if (state !== 'open' || !can('handoff.use')) return [];
  const [isSender, isAddressee] = [from.id === me.member.id, to === me.member.id];
  return [
    (isSender || isAddressee) && { name: 'Pass on', icon: Forward, Dialog: Pass },
    isAddressee && !isSender && { name: 'Decline', icon: Undo2, Dialog: Decline },
    isSender && { name: 'Cancel handoff', icon: Ban, danger: true, Dialog: Cancel },
  ].filter((action) => action !== false);
}

export function HandoffButtons({ handoff }: Of): ReactNode {
  const show = useShow();
  return useActions(handoff).map(({ name, icon, Dialog }) => (
    <Button key={name} icon={icon} onClick={() => show(<Dialog handoff={handoff} />)}>
      {name}
    </Button>
  ));
}

export function HandoffMenu({ handoff }: Of): ReactNode {
  const [show, actions] = [useShow(), useActions(handoff)];
  if (actions.length === 0) return null;
  return (
    <ActionsMenu of={titleOf(handoff)}>
      {actions.map(({ name, icon, danger, Dialog }) => (
        <MenuItem key={name} icon={icon} danger={danger} onSelect={() => show(<Dialog handoff={handoff} />)}>
          {name}
        </MenuItem>
      ))}
    </ActionsMenu>
  );
}

/** Someone who gives away a colleague's handoff may no longer see it, and then cannot stay on its page. */
function useGiveAway({ id }: Handoff): (verb: 'pass' | 'decline', body: object) => Promise<void> {
  const [{ api, me }, paths, navigate] = [useViewer(), usePaths(), useNavigate()];
  const isOnItsPage = useParams().id === id;
  return async (verb, body) => {
    const { from_user: from, to_user: to } = await api.post<Handoff>(route`/v1/handoffs/${id}/${verb}`, body);
    if (isOnItsPage && to && ![from.id, to].includes(me.member.id)) await navigate(paths.handoffs, { replace: true });
  };
}

function Pass({ handoff }: Of): ReactNode {
  const giveAway = useGiveAway(handoff);
  const [address, setAddress] = useState({ to: '', harness: handoff.to_harness ?? '' });
  const frozen = handoff.automatic ? ' They read the baton as it is now, and nothing that its session does later.' : '';
  return (
    <FormDialog
      title="Pass this handoff on"
      description={`“${titleOf(handoff)}” will wait for whoever you choose.${frozen}`}
      action="Pass on"
      done="The handoff is passed on."
      onSubmit={() => giveAway('pass', toRecipient(address))}
    >
      <RecipientFields address={address} onChange={(changes) => setAddress({ ...address, ...changes })} />
    </FormDialog>
  );
}

function Decline({ handoff }: Of): ReactNode {
  const giveAway = useGiveAway(handoff);
  return (
    <FormDialog
      title="Decline this handoff?"
      description={`“${titleOf(handoff)}” goes back to ${handoff.from_user.email}.`}
      action="Decline"
      done="The handoff is sent back."
      onSubmit={(values) => giveAway('decline', { reason: values.optional('reason') })}
    >
      <TextArea label="Reason" name="reason" hint="Optional." rows={3} maxLength={LIMITS.handoffItem} />
    </FormDialog>
  );
}

function Cancel({ handoff }: Of): ReactNode {
  const api = useApi();
  return (
    <Confirm
      title="Cancel this handoff?"
      description={`No session will receive “${titleOf(handoff)}”. It cannot be opened again.`}
      action="Withdraw it"
      done="The handoff is cancelled."
      onSubmit={() => api.post(route`/v1/handoffs/${handoff.id}/cancel`)}
    />
  );
}
