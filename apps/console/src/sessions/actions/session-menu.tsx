import { Archive, ArchiveRestore, CircleStop, Forward, GitFork, Pencil, Share2, Terminal, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { route, type Session } from '#libs/contract';
import { useAction, useApi } from '../../api/hooks.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import { ActionsMenu, MenuItem, MenuSeparator, useShow } from '../../ui/index.js';
import { apiPathOf, titleOf, useMayChange } from '../session.js';
import { ArchiveDialog, CloseDialog, DeleteDialog, ForkDialog, RenameDialog } from './dialogs.js';
import { ResumeDialog } from './resume-dialog.js';
import { ShareDialog } from './share-dialog.js';

export function SessionMenu({ session }: { session: Session }): ReactNode {
  const [api, show, navigate, paths] = [useApi(), useShow(), useNavigate(), usePaths()];
  const { can } = useViewer();
  const mayChange = useMayChange(session);
  const archive = useAction(() => api.post(`${apiPathOf(session)}/archive`), 'Archived.');
  const unarchive = useAction(() => api.post(`${apiPathOf(session)}/unarchive`), 'Taken out of the archive.');
  if (!can('session.use')) return null;

  const isOpen = session.state === 'open' && !session.archived_at;
  const handOff = (): void => void navigate(paths.handoffs + route`/new?session=${session.id}`);
  const putAway = (): void => (isOpen ? show(<ArchiveDialog session={session} />) : archive.mutate());
  return (
    <ActionsMenu of={titleOf(session)}>
      <MenuItem icon={Terminal} onSelect={() => show(<ResumeDialog session={session} />)}>
        Resume in a harness
      </MenuItem>
      <MenuItem icon={GitFork} onSelect={() => show(<ForkDialog session={session} />)}>
        Fork as a hosted session
      </MenuItem>
      {mayChange && (
        <>
          <MenuItem icon={Forward} onSelect={handOff}>
            Hand off
          </MenuItem>
          <MenuItem icon={Share2} onSelect={() => show(<ShareDialog session={session} />)}>
            Share
          </MenuItem>
          <MenuItem icon={Pencil} onSelect={() => show(<RenameDialog session={session} />)}>
            Rename or group
          </MenuItem>
          <MenuSeparator />
        </>
      )}
      {isOpen && (mayChange || can('session.oversee')) && (
        <MenuItem icon={CircleStop} onSelect={() => show(<CloseDialog session={session} />)}>
          Close
        </MenuItem>
      )}
      {mayChange && (
        <>
          {session.archived_at ? (
            <MenuItem icon={ArchiveRestore} onSelect={() => unarchive.mutate()}>
              Unarchive
            </MenuItem>
          ) : (
            <MenuItem icon={Archive} onSelect={putAway}>
              Archive
            </MenuItem>
          )}
          <MenuItem icon={Trash2} danger onSelect={() => show(<DeleteDialog session={session} />)}>
            Delete
          </MenuItem>
        </>
      )}
    </ActionsMenu>
  );
}
