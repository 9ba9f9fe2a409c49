// What the list and a workspace's own page both show.
import type { UseQueryResult } from '@tanstack/react-query';
import { ArchiveRestore, Pencil, Star, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Workspace } from '#libs/contract';
import { useAction, useAll, useApi } from '../../api/hooks.js';
import { ActionsMenu, Badge, MenuItem, useShow } from '../../ui/index.js';
import { workspaceRoute } from '../queries.js';
import { DefaultDialog, EditDialog, PurgeDialog, RemoveDialog } from './dialogs.js';

type Props = { workspace: Workspace };

export const useWorkspaces = (): UseQueryResult<Workspace[]> =>
  useAll('/v1/workspaces', { scope: 'all', include_removed: true });

export function WorkspaceStatus({ workspace }: Props): ReactNode {
  if (workspace.removed_at) return <Badge tone="warning">Removed</Badge>;
  return workspace.is_default && <Badge tone="accent">Default</Badge>;
}

export function Patterns({ workspace: { remotes, is_default } }: Props): ReactNode {
  if (remotes.length === 0)
    return <span className="muted">{is_default ? 'Whatever matches no pattern' : 'No patterns'}</span>;
  return <code>{remotes.join(', ')}</code>;
}

export function WorkspaceMenu({ workspace }: Props): ReactNode {
  const [api, show] = [useApi(), useShow()];
  const restore = useAction(() => api.post(`${workspaceRoute(workspace)}/restore`), `Restored ${workspace.name}`);
  if (!workspace.removed_at) return <LiveMenu workspace={workspace} />;
  return (
    <ActionsMenu of={workspace.name}>
      <MenuItem icon={ArchiveRestore} onSelect={() => restore.mutate()}>
        Restore
      </MenuItem>
      <MenuItem icon={Trash2} danger onSelect={() => show(<PurgeDialog workspace={workspace} />)}>
        Purge
      </MenuItem>
    </ActionsMenu>
  );
}

function LiveMenu({ workspace }: Props): ReactNode {
  const show = useShow();
  const { data: all = [] } = useWorkspaces();
  const isNameHidden = all.some(({ id, name, removed_at }) => name === 'default' && !removed_at && id !== workspace.id);
  return (
    <ActionsMenu of={workspace.name}>
      <MenuItem icon={Pencil} onSelect={() => show(<EditDialog workspace={workspace} />)}>
        Edit name and patterns
      </MenuItem>
      {!workspace.is_default && (
        <>
          <MenuItem icon={Star} onSelect={() => show(<DefaultDialog {...{ workspace, isNameHidden }} />)}>
            Make default
          </MenuItem>
          <MenuItem icon={Trash2} danger onSelect={() => show(<RemoveDialog workspace={workspace} />)}>
            Remove
          </MenuItem>
        </>
      )}
    </ActionsMenu>
  );
}
