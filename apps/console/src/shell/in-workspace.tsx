import { Boxes } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Navigate, Outlet, useLocation, useParams } from 'react-router';
import type { Me, WorkspaceRef } from '#libs/contract';
import { pathsIn } from '../paths.js';
import { Empty, Page } from '../ui/index.js';
import { useViewer } from './viewer.js';

export function findWorkspace({ workspaces }: Me, idOrName: string | undefined): WorkspaceRef | undefined {
  return workspaces.find(({ id, name }) => id === idOrName || name === idOrName);
}

/** Nothing of one workspace's views is carried into another's. */
export function InWorkspace(): ReactNode {
  const { workspace: named } = useParams();
  const { me } = useViewer();
  const workspace = findWorkspace(me, named);
  const { pathname, search } = useLocation();
  // The address holds the workspace's name, so an open page follows a rename.
  const [last, setLast] = useState(workspace);
  if (workspace && (workspace.id !== last?.id || workspace.name !== last.name)) setLast(workspace);
  const renamed = !workspace && last?.name === named && findWorkspace(me, last?.id);
  if (renamed) return <Navigate to={pathname.replace(/^\/w\/[^/]+/, pathsIn(renamed.name).home) + search} replace />;
  if (pathname.endsWith('/')) return <Navigate to={pathname.slice(0, -1) + search} replace />;
  return workspace ? <Outlet key={workspace.id} /> : <Outside title={`You are in no workspace named ${named}`} />;
}

export function ToWorkspace(): ReactNode {
  const { workspace } = useViewer();
  return workspace ? (
    <Navigate to={pathsIn(workspace.name).home} replace />
  ) : (
    <Outside title="You are in no workspace yet" />
  );
}

function Outside({ title }: { title: string }): ReactNode {
  return (
    <Page title="No workspace">
      <Empty icon={Boxes} title={title}>
        An admin can add you.
      </Empty>
    </Page>
  );
}
