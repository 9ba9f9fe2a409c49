import type { RouteObject } from 'react-router';

export const runnerRoutes: RouteObject[] = [
  { path: 'runners', lazy: { Component: async () => (await import('./runners-page.js')).RunnersPage } },
  { path: 'runners/:id', lazy: { Component: async () => (await import('./environment-page.js')).EnvironmentPage } },
];
