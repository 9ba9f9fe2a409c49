// A role and workspaces: what members, invitations and group rules each have.
import type { ComponentProps, ReactNode } from 'react';
import type { Role, Workspace, WorkspaceRef } from '#libs/contract';
import { Checkbox, FormDialog, Loaded } from '../ui/index.js';
import { useWorkspaces } from './lookups.js';
import { Choices, Columns } from './parts.js';

export const ROLES: Record<Role, { name: string; may: string }> = {
  viewer: { name: 'Viewer', may: 'Reads and searches memory, handoffs and shared sessions.' },
  member: { name: 'Member', may: 'Also records and runs sessions, writes memory and makes keys.' },
  admin: { name: 'Admin', may: 'Also manages the tenant, and can read anyone’s session, on record.' },
};

interface RoleFieldProps {
  initial: Role | null;
  /** Offers no role as a choice, in these words. */
  none?: { name: string; may: string };
}

export function RoleField({ initial, none }: RoleFieldProps): ReactNode {
  return (
    <Choices legend="Role">
      {Object.entries({ ...ROLES, ...(none && { '': none }) }).map(([role, { name, may }]) => (
        <Checkbox
          key={role}
          type="radio"
          name="role"
          value={role}
          label={name}
          hint={may}
          defaultChecked={role === (initial ?? '')}
        />
      ))}
    </Choices>
  );
}

type AccessDialogProps = ComponentProps<typeof FormDialog> & { workspaces?: WorkspaceRef[] };

/**
 * A form that ends in a choice of workspaces, by id: at first those given, or else the default one. It waits for their
 * list, since a form without it would choose none.
 */
export function AccessDialog({ workspaces, children, ...rest }: AccessDialogProps): ReactNode {
  return (
    <FormDialog {...rest} disabled={!useWorkspaces().isSuccess}>
      {children}
      <WorkspacesField initial={workspaces} />
    </FormDialog>
  );
}

function WorkspacesField({ initial }: { initial?: WorkspaceRef[] }): ReactNode {
  const isChosen = ({ id, is_default }: Workspace): boolean => initial?.some((one) => one.id === id) ?? is_default;
  return (
    <Choices legend="Workspaces">
      <Loaded query={useWorkspaces()}>
        {({ data }) => (
          <Columns>
            {data
              .filter((workspace) => !workspace.removed_at || isChosen(workspace))
              .map((workspace) => (
                <Checkbox
                  key={workspace.id}
                  name="workspaces"
                  value={workspace.id}
                  label={workspace.name}
                  defaultChecked={isChosen(workspace)}
                />
              ))}
          </Columns>
        )}
      </Loaded>
    </Choices>
  );
}

export function WorkspaceNames({ workspaces }: { workspaces: WorkspaceRef[] }): ReactNode {
  const names = workspaces.map(({ name }) => name).join(', ');
  return (
    <span className="muted truncate" title={names}>
      {names || 'No workspace'}
    </span>
  );
}
