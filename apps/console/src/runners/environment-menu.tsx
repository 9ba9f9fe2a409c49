import { Archive, Lock, Pencil, Trash2, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Environment } from '#libs/contract';
import { useViewer } from '../shell/viewer.js';
import { ActionsMenu, MenuItem, useShow } from '../ui/index.js';
import { ArchiveDialog, DeleteDialog, EditDialog, ShareDialog } from './dialogs.js';
import { isShared, useRights } from './environments.js';

export function EnvironmentMenu({ environment }: { environment: Environment }): ReactNode {
  const [{ can }, show, { mayChange }] = [useViewer(), useShow(), useRights(environment)];
  if (!mayChange) return null;
  const shared = isShared(environment);
  const mayShare = shared || (can('workspace.administer') && !environment.is_default);
  return (
    <ActionsMenu of={environment.is_default ? `${environment.name} of ${environment.owner.email}` : environment.name}>
      {!environment.archived_at && (
        <>
          <MenuItem icon={Pencil} onSelect={() => show(<EditDialog environment={environment} />)}>
            Edit
          </MenuItem>
          {mayShare && (
            <MenuItem icon={shared ? Lock : Users} onSelect={() => show(<ShareDialog environment={environment} />)}>
              {shared ? 'Stop sharing' : 'Share'}
            </MenuItem>
          )}
          <MenuItem icon={Archive} onSelect={() => show(<ArchiveDialog environment={environment} />)}>
            Archive
          </MenuItem>
        </>
      )}
      <MenuItem icon={Trash2} danger onSelect={() => show(<DeleteDialog environment={environment} />)}>
        Delete
      </MenuItem>
    </ActionsMenu>
  );
}
