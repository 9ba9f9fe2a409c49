import type { RouteObject } from 'react-router';
import { handoffRoutes } from './handoffs/routes.js';
import { homeRoutes } from './home/routes.js';
import { linkRoutes } from './links/routes.js';
import { memoryRoutes } from './memory/routes.js';
import { oversightRoutes, usageRoutes } from './oversight/routes.js';
import { runnerRoutes } from './runners/routes.js';
import { searchRoutes } from './search/routes.js';
import { sessionRoutes } from './sessions/routes.js';
import { InWorkspace, ToWorkspace } from './shell/in-workspace.js';
import { NotFound, RouteError } from './shell/route-error.js';
import { Shell } from './shell/shell.js';
import { teamRoutes } from './team/routes.js';
import { Loading } from './ui/index.js';
import { workspaceListRoutes, workspaceRoutes } from './workspace/routes.js';

const inWorkspace = [
  homeRoutes,
  sessionRoutes,
  handoffRoutes,
  memoryRoutes,
  searchRoutes,
  workspaceRoutes,
  linkRoutes,
  runnerRoutes,
  usageRoutes,
];
const inTenant = [teamRoutes, workspaceListRoutes, oversightRoutes];

/** The server answers `/`, `/w/…` and `/tenant/…` with the console. */
export const routes: RouteObject[] = [
  {
    Component: Shell,
    HydrateFallback: Loading,
    ErrorBoundary: RouteError,
    children: [
      {
        ErrorBoundary: RouteError,
        children: [
          { index: true, Component: ToWorkspace },
          { path: 'w/:workspace', Component: InWorkspace, children: inWorkspace.flat() },
          { path: 'tenant', children: [{ index: true, Component: ToWorkspace }, ...inTenant.flat()] },
          { path: '*', Component: NotFound },
        ],
      },
    ],
  },
];
