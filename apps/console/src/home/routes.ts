import type { RouteObject } from 'react-router';

export const homeRoutes: RouteObject[] = [
  { index: true, lazy: { Component: async () => (await import('./home-page.js')).HomePage } },
  { path: 'connect', lazy: { Component: async () => (await import('./connect-page.js')).ConnectPage } },
];
