import type { RouteObject } from 'react-router';

export const linkRoutes: RouteObject[] = [
  { path: 'links', lazy: { Component: async () => (await import('./links-page.js')).LinksPage } },
];
