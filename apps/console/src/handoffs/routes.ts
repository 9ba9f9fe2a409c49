import type { RouteObject } from 'react-router';

export const handoffRoutes: RouteObject[] = [
  { path: 'handoffs', lazy: { Component: async () => (await import('./handoffs-page.js')).HandoffsPage } },
  { path: 'handoffs/new', lazy: { Component: async () => (await import('./compose-page.js')).ComposePage } },
  { path: 'handoffs/:id', lazy: { Component: async () => (await import('./handoff-page.js')).HandoffPage } },
];
