import type { ReactNode } from 'react';
import type { CreatedKey, Environment } from '#libs/contract';
import { useApi } from '../api/hooks.js';
import { daysFromNow } from '../numbers.js';
import { Done } from '../team/parts.js';
import {
  Command,
  commandLine,
  Dialog,
  FormDialog,
  Notice,
  Select,
  shellWord,
  TextField,
  useShow,
  type Values,
} from '../ui/index.js';
import { environmentRoute } from './environments.js';

const LIFETIMES = [
  { value: '', name: 'Never' },
  ...[30, 90, 365].map((days) => ({ value: `${days}`, name: `In ${days} days` })),
];

const expiryOf = (days: string | undefined): string | undefined => days && daysFromNow(Number(days));

export function KeyDialog({ environment }: { environment: Environment }): ReactNode {
  const [api, show] = [useApi(), useShow()];
  async function create(values: Values): Promise<void> {
    const request = { name: values.text('name'), expires_at: expiryOf(values.optional('days')) };
    const { key } = await api.post<CreatedKey>(`${environmentRoute(environment)}/keys`, request);
    show(<StartCommand secret={key} environment={environment} />);
  }
  return (
    <FormDialog
      title="New runner key"
      description={`It reaches the work of ${environment.name}, and nothing else.`}
      action="Create key"
      onSubmit={create}
    >
      <TextField
        label="Name"
        name="name"
        required
        defaultValue={environment.name}
        hint="As it will be listed under Keys, where you can revoke it."
      />
      <Select label="Expires" name="days" options={LIFETIMES} />
    </FormDialog>
  );
}

function StartCommand({ secret, environment }: { secret: string; environment: Environment }): ReactNode {
  const command = [
    `CARRYOVER_URL=${shellWord(location.origin)}`,
    `CARRYOVER_API_KEY=${shellWord(secret)}`,
    commandLine('runner', '--environment', environment.id),
  ];
  return (
    <Dialog
      wide
      title="Start a runner"
      description="Run this on the machine that is to do the work. The key is not shown again."
    >
      <Command>{command.join(' \\\n')}</Command>
      <Notice tone="warning">
        A session’s commands have all the rights of the user who runs this. Give the runner a user or a container of its
        own.
      </Notice>
      <Done />
    </Dialog>
  );
}
