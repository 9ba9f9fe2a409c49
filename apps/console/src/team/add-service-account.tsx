import type { ReactNode } from 'react';
import { useApi } from '../api/hooks.js';
import { TextField, type Values } from '../ui/index.js';
import { AccessDialog, RoleField } from './access.js';

export function AddServiceAccount(): ReactNode {
  const api = useApi();
  const add = (values: Values): Promise<unknown> =>
    api.post('/v1/service_accounts', {
      name: values.text('name'),
      role: values.text('role'),
      workspaces: values.all('workspaces'),
    });
  return (
    <AccessDialog
      title="Add a service account"
      description="A member for CI or another program. It has keys, and nobody can sign in as it."
      action="Add account"
      done="Added. Create its key under Keys."
      onSubmit={add}
    >
      <TextField label="Name" name="name" required placeholder="ci" hint="Lower-case letters, digits and hyphens." />
      <RoleField initial="member" />
    </AccessDialog>
  );
}
