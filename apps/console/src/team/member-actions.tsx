import { Boxes, KeyRound, ScrollText, Shield, UserCheck, UserX } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { route, type Member } from '#libs/contract';
import { useAction, useApi } from '../api/hooks.js';
import { useViewer } from '../shell/viewer.js';
import {
  ActionsMenu,
  Confirm,
  FormDialog,
  MenuItem,
  MenuSeparator,
  Notice,
  useShow,
  type Values,
} from '../ui/index.js';
import { AccessDialog, RoleField, ROLES } from './access.js';
import { nameOf } from './lookups.js';
import { Points } from './parts.js';

type Props = { member: Member };

const BY_RULES = { name: 'Leave it to the groups', may: 'With no group rule that gives a role, they have no access.' };

function ChangeRole({ member }: Props): ReactNode {
  const { api, me } = useViewer();
  return (
    <FormDialog
      title={`Change the role of ${nameOf(member)}`}
      description="It holds at once, for all of their keys and sign-ins."
      action="Change role"
      onSubmit={(values) => api.post(route`/v1/members/${member.id}`, { role: values.optional('role') ?? null })}
    >
      <RoleField initial={member.granted_role} none={member.kind === 'person' ? BY_RULES : undefined} />
      {member.rule_role && (
        <Notice>A group rule gives them the role {ROLES[member.rule_role].name}. The higher of the two counts.</Notice>
      )}
      {member.id === me.member.id && <Notice tone="warning">This is you. Only another admin could undo it.</Notice>}
    </FormDialog>
  );
}

function ChangeWorkspaces({ member }: Props): ReactNode {
  const api = useApi();
  async function save(values: Values): Promise<void> {
    const [had, chosen] = [member.workspaces.map(({ id }) => id), values.all('workspaces')];
    for (const id of chosen.filter((id) => !had.includes(id)))
      await api.post(route`/v1/workspaces/${id}/members`, { member: member.id });
    for (const id of had.filter((id) => !chosen.includes(id)))
      await api.delete(route`/v1/workspaces/${id}/members/${member.id}`);
  }
  return (
    <AccessDialog
      title={`Workspaces of ${nameOf(member)}`}
      description="In one that they leave they see nothing more, and the handoffs that wait for them open to everyone there."
      action="Save"
      onSubmit={save}
      workspaces={member.workspaces}
    />
  );
}

function Deactivate({ member }: Props): ReactNode {
  const { api, me } = useViewer();
  return (
    <Confirm
      title={`Deactivate ${nameOf(member)}?`}
      action="Deactivate"
      done={`${nameOf(member)} is deactivated.`}
      onSubmit={() => api.post(route`/v1/members/${member.id}/deactivate`)}
    >
      <Points>
        <li>Their keys and sign-ins end at once, and their open sessions are closed.</li>
        <li>Handoffs that colleagues left for them open to the whole workspace. Their own stay private.</li>
        <li>The memory that they wrote stays.</li>
        <li>You can reactivate them later, which brings no key back.</li>
      </Points>
      {member.id === me.member.id && <Notice tone="warning">This is you. You will be signed out.</Notice>}
    </Confirm>
  );
}

export function MemberMenu({ member }: Props): ReactNode {
  const [api, show, navigate] = [useApi(), useShow(), useNavigate()];
  const reactivate = useAction(
    () => api.post(route`/v1/members/${member.id}/reactivate`),
    `${nameOf(member)} is active again.`,
  );
  const isDeactivated = member.status === 'deactivated';
  return (
    <ActionsMenu of={nameOf(member)}>
      {!isDeactivated && (
        <>
          <MenuItem icon={Shield} onSelect={() => show(<ChangeRole member={member} />)}>
            Change role
          </MenuItem>
          <MenuItem icon={Boxes} onSelect={() => show(<ChangeWorkspaces member={member} />)}>
            Change workspaces
          </MenuItem>
          <MenuItem icon={KeyRound} onSelect={() => void navigate(route`/tenant/keys?owner=${member.id}`)}>
            See their keys
          </MenuItem>
        </>
      )}
      <MenuItem icon={ScrollText} onSelect={() => void navigate(route`/tenant/audit?actor=${member.id}`)}>
        See their audit entries
      </MenuItem>
      <MenuSeparator />
      {isDeactivated ? (
        <MenuItem icon={UserCheck} onSelect={() => reactivate.mutate()}>
          Reactivate
        </MenuItem>
      ) : (
        <MenuItem icon={UserX} danger onSelect={() => show(<Deactivate member={member} />)}>
          Deactivate
        </MenuItem>
      )}
    </ActionsMenu>
  );
}
