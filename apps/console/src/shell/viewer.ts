import { createContext, use, useMemo } from 'react';
import { workspaceWord, type Me, type Scope, type WorkspaceRef } from '#libs/contract';
import type { Api } from '../api/client.js';
import { pathsIn, type Paths } from '../paths.js';

export interface Viewer {
  me: Me;
  /** The one in the URL, or else the one last visited. A member may be in none. */
  workspace: WorkspaceRef | undefined;
  api: Api;
  can: (permission: Scope) => boolean;
}

export const ViewerContext = createContext<Viewer | undefined>(undefined);

export function useViewer(): Viewer {
  const viewer = use(ViewerContext);
  if (!viewer) throw new Error('This view needs a sign-in.');
  return viewer;
}

/** For the views under `/w/`. */
export function useWorkspace(): WorkspaceRef {
  const { workspace } = useViewer();
  if (!workspace) throw new Error('This view needs a workspace.');
  return workspace;
}

export function usePaths(): Paths {
  const { name } = useWorkspace();
  return useMemo(() => pathsIn(name), [name]);
}

/** The words that make a command work in this workspace. A member of only one needs none. */
export function useWorkspaceFlag(): string[] {
  const [{ me }, workspace] = [useViewer(), useWorkspace()];
  return me.workspaces.length > 1 ? ['--workspace', workspaceWord(workspace)] : [];
}
