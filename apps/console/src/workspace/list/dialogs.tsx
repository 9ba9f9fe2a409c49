import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { route, type Workspace } from '#libs/contract';
import { useApi } from '../../api/hooks.js';
import { Confirm, FormDialog, Notice, TextArea, TextField, type Values } from '../../ui/index.js';
import { workspaceRoute } from '../queries.js';

export const WORKSPACES = '/tenant/workspaces';
export const pathOf = ({ id }: Workspace): string => WORKSPACES + route`/${id}`;

type Props = { workspace: Workspace };

function Fields({ workspace }: Partial<Props>): ReactNode {
  return (
    <>
      <TextField
        label="Name"
        name="name"
        required
        defaultValue={workspace?.name}
        hint="Lower-case letters, digits and hyphens."
      />
      <TextArea
        label="Remote patterns"
        name="remotes"
        rows={3}
        spellCheck={false}
        placeholder="git.example/acme/*"
        defaultValue={workspace?.remotes.join('\n')}
        hint="One on each line, where * stands for any text. Work in a repository that matches lands here."
      />
    </>
  );
}

const fieldsOf = (values: Values) => ({ name: values.text('name'), remotes: values.lines('remotes') });

export function CreateDialog(): ReactNode {
  const [api, navigate] = [useApi(), useNavigate()];
  return (
    <FormDialog
      title="New workspace"
      description="It has its own members, projects, memory and secrets. You are its first member."
      action="Create"
      onSubmit={async (values) => navigate(pathOf(await api.post('/v1/workspaces', fieldsOf(values))))}
    >
      <Fields />
    </FormDialog>
  );
}

export function EditDialog({ workspace }: Props): ReactNode {
  const api = useApi();
  return (
    <FormDialog
      title={`Edit ${workspace.name}`}
      description="After a rename, bookmarks and scripts that use the old name stop working."
      action="Save"
      onSubmit={(values) => api.post(workspaceRoute(workspace), fieldsOf(values))}
    >
      <Fields workspace={workspace} />
    </FormDialog>
  );
}

export function DefaultDialog({ workspace, isNameHidden }: Props & { isNameHidden: boolean }): ReactNode {
  const api = useApi();
  return (
    <FormDialog
      title={`Make ${workspace.name} the default?`}
      description="Its members’ work lands here when it names no workspace and matches no pattern."
      action="Make default"
      onSubmit={() => api.post(workspaceRoute(workspace), { is_default: true })}
    >
      {isNameHidden && (
        <Notice tone="warning">
          In commands, “default” will stand for {workspace.name}. Rename the workspace that is called default, or they
          will reach it only by its id.
        </Notice>
      )}
    </FormDialog>
  );
}

export function RemoveDialog({ workspace }: Props): ReactNode {
  const api = useApi();
  return (
    <Confirm
      title={`Remove ${workspace.name}?`}
      description="It takes no new session, and its name and patterns become free. Its sessions, memory and secrets stay, and you can restore it."
      action="Remove"
      done={`Removed ${workspace.name}`}
      onSubmit={() => api.delete(workspaceRoute(workspace))}
    />
  );
}

export function PurgeDialog({ workspace }: Props): ReactNode {
  const [api, navigate] = [useApi(), useNavigate()];
  return (
    <Confirm
      title={`Purge ${workspace.name}?`}
      description="All its sessions, memory and secrets are deleted for good. Only its entries in the audit log stay."
      action="Purge"
      typed={workspace.name}
      done={`Purged ${workspace.name}`}
      onSubmit={() =>
        api.post(`${workspaceRoute(workspace)}/purge`).then(() => navigate(WORKSPACES, { replace: true }))
      }
    />
  );
}
