import { UserPlus } from 'lucide-react';
import type { ReactNode } from 'react';
import { route, type Invitation } from '#libs/contract';
import { useApi } from '../api/hooks.js';
import { useViewer } from '../shell/viewer.js';
import { Button, commandLine, Dialog, formatMoment, TextField, useShow, type Values } from '../ui/index.js';
import { AccessDialog, RoleField } from './access.js';
import { Done, ToCopy } from './parts.js';

export function HowToJoin({ invitation: { email, expires_at: until } }: { invitation: Invitation }): ReactNode {
  const { slug } = useViewer().me.tenant;
  return (
    <Dialog
      title={`${email} is invited`}
      description={`No mail is sent, so pass one of these on. They have until ${formatMoment(until)} to sign in with that address.`}
    >
      <ToCopy label="In a browser">{location.origin + route`/auth/login?tenant=${slug}`}</ToCopy>
      <ToCopy label="In a terminal">{commandLine('login', location.origin, '--tenant', slug)}</ToCopy>
      <Done />
    </Dialog>
  );
}

function Invite(): ReactNode {
  const [api, show] = [useApi(), useShow()];
  async function invite(values: Values): Promise<void> {
    const request = { email: values.text('email'), role: values.text('role'), workspaces: values.all('workspaces') };
    show(<HowToJoin invitation={await api.post<Invitation>('/v1/invitations', request)} />);
  }
  return (
    <AccessDialog title="Invite someone" action="Invite" onSubmit={invite}>
      <TextField
        label="Email"
        name="email"
        inputMode="email"
        required
        hint="The address that your identity provider has for them."
      />
      <RoleField initial="member" />
    </AccessDialog>
  );
}

export function InviteButton(): ReactNode {
  const show = useShow();
  return (
    <Button variant="primary" icon={UserPlus} onClick={() => show(<Invite />)}>
      Invite someone
    </Button>
  );
}
