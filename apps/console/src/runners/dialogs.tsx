import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Environment } from '#libs/contract';
import { useApi } from '../api/hooks.js';
import { usePaths, useViewer } from '../shell/viewer.js';
import { Checkbox, Confirm, FormDialog, TextField, type Values } from '../ui/index.js';
import { environmentRoute, isShared } from './environments.js';

type Props = { environment: Environment };

const SHARING = 'Every member of the workspace can then run commands on its runners.';

function Fields({ environment }: Partial<Props>): ReactNode {
  return (
    <>
      <TextField label="Name" name="name" required placeholder="build-box" defaultValue={environment?.name} />
      <TextField
        label="Description"
        name="description"
        placeholder="Optional"
        defaultValue={environment?.description ?? ''}
      />
    </>
  );
}

const fieldsOf = (values: Values) => ({
  name: values.text('name'),
  description: values.optional('description') ?? null,
});

export function CreateDialog(): ReactNode {
  const [{ api, can }, navigate, paths] = [useViewer(), useNavigate(), usePaths()];
  async function create(values: Values): Promise<void> {
    const scope = values.checked('shared') ? 'organization' : 'account';
    const { id } = await api.post<Environment>('/v1/environments', { ...fieldsOf(values), scope });
    await navigate(`${paths.runners}/${id}`);
  }
  return (
    <FormDialog
      title="New environment"
      description="For a machine or a pool of them, with keys of its own."
      action="Create"
      onSubmit={create}
    >
      <Fields />
      {can('workspace.administer') && <Checkbox name="shared" label="Share with the workspace" hint={SHARING} />}
    </FormDialog>
  );
}

export function EditDialog({ environment }: Props): ReactNode {
  const api = useApi();
  return (
    <FormDialog
      title={`Edit ${environment.name}`}
      action="Save"
      onSubmit={(values) => api.post(environmentRoute(environment), fieldsOf(values))}
    >
      <Fields environment={environment} />
    </FormDialog>
  );
}

export function ShareDialog({ environment }: Props): ReactNode {
  const api = useApi();
  const setScope = (scope: Environment['scope']) => () => api.post(environmentRoute(environment), { scope });
  if (!isShared(environment))
    return (
      <FormDialog
        title={`Share ${environment.name}?`}
        description={SHARING}
        action="Share"
        onSubmit={setScope('organization')}
      />
    );
  return (
    <Confirm
      title={`Stop sharing ${environment.name}?`}
      description="The work of everyone but its owner is stopped."
      action="Stop sharing"
      onSubmit={setScope('account')}
    />
  );
}

export function ArchiveDialog({ environment }: Props): ReactNode {
  const api = useApi();
  return (
    <Confirm
      title={`Archive ${environment.name}?`}
      description="No session can start or resume in it, and those that run go on. This cannot be undone."
      action="Archive"
      done={`Archived ${environment.name}`}
      onSubmit={() => api.post(`${environmentRoute(environment)}/archive`)}
    />
  );
}

export function DeleteDialog({ environment }: Props): ReactNode {
  const [api, navigate, { runners }] = [useApi(), useNavigate(), usePaths()];
  async function remove(): Promise<void> {
    await api.delete(environmentRoute(environment));
    if (location.pathname.endsWith(environment.id)) await navigate(runners, { replace: true });
  }
  return (
    <Confirm
      title={`Delete ${environment.name}?`}
      description="Its keys are revoked, so its runners stop. It must have no work under way."
      action="Delete"
      done={`Deleted ${environment.name}`}
      onSubmit={remove}
    />
  );
}
