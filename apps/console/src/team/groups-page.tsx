import { AtSign, Plus, Trash2, Users } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { route, type GroupRule } from '#libs/contract';
import { useAll, useApi } from '../api/hooks.js';
import {
  Button,
  Card,
  Confirm,
  Empty,
  IconButton,
  Loaded,
  Segments,
  Table,
  TextField,
  Time,
  useShow,
  type Column,
  type Values,
} from '../ui/index.js';
import { AccessDialog, RoleField, ROLES, WorkspaceNames } from './access.js';
import { Lead } from './parts.js';
import { TeamPage } from './team-page.js';

const TRAITS = [
  { value: 'group', name: 'A group' },
  { value: 'email_domain', name: 'An email domain' },
];
const NO_ROLE = { name: 'No role', may: 'Lets nobody join. It only adds members to the workspaces.' };

const traitOf = ({ group, email_domain: domain }: GroupRule): string => group ?? `@${domain}`;

function AddRule(): ReactNode {
  const api = useApi();
  const [trait, setTrait] = useState('group');
  const add = (values: Values): Promise<unknown> =>
    api.post('/v1/group_rules', {
      [trait]: trait === 'group' ? values.text('name') : values.text('name').replace(/^@/, ''),
      role: values.optional('role'),
      workspaces: values.all('workspaces'),
    });
  return (
    <AccessDialog title="Add a rule" action="Add rule" onSubmit={add}>
      <div>
        <Segments label="Match by" value={trait} options={TRAITS} onChange={setTrait} />
      </div>
      {trait === 'group' ? (
        <TextField label="Group" name="name" required hint="Exactly as your identity provider names it." />
      ) : (
        <TextField label="Domain" name="name" required hint="Everyone with a verified address there matches." />
      )}
      <RoleField initial="member" none={NO_ROLE} />
    </AccessDialog>
  );
}

function RemoveRule({ rule }: { rule: GroupRule }): ReactNode {
  const [api, show] = [useApi(), useShow()];
  const confirm = (
    <Confirm
      title={`Remove the rule for ${traitOf(rule)}?`}
      description="At their next sign-in, members lose the role and workspaces that only this rule gave them. To end someone’s access now, deactivate them."
      action="Remove rule"
      onSubmit={() => api.delete(route`/v1/group_rules/${rule.id}`)}
    />
  );
  return <IconButton icon={Trash2} label={`Remove the rule for ${traitOf(rule)}`} onClick={() => show(confirm)} />;
}

const COLUMNS: Column<GroupRule>[] = [
  {
    name: 'Matches',
    cell: ({ group, email_domain: domain }) => (
      <Lead mark={group ? <Users /> : <AtSign />} name={group ?? domain ?? ''}>
        {group ? 'Group' : 'Email domain'}
      </Lead>
    ),
  },
  { name: 'Role', cell: ({ role }) => (role ? ROLES[role] : NO_ROLE).name },
  { name: 'Workspaces', cell: (rule) => <WorkspaceNames {...rule} /> },
  { name: 'Added', cell: ({ created_at }) => <Time at={created_at} />, minor: true },
  { cell: (rule) => <RemoveRule rule={rule} /> },
];

export function GroupsPage(): ReactNode {
  const show = useShow();
  const add = (
    <Button variant="primary" icon={Plus} onClick={() => show(<AddRule />)}>
      Add a rule
    </Button>
  );
  const empty = (
    <Empty icon={Users} title="No rules yet">
      Only people who are invited can join.
    </Empty>
  );
  return (
    <TeamPage actions={add}>
      <Card
        flush
        title="Group rules"
        description="At each sign-in, a rule gives a role and workspaces to the people that it matches."
      >
        <Loaded query={useAll<GroupRule>('/v1/group_rules')} empty={empty}>
          {(rows) => <Table label="Group rules" rows={rows} keyOf={({ id }) => id} columns={COLUMNS} />}
        </Loaded>
      </Card>
    </TeamPage>
  );
}
