import type { RouteObject } from 'react-router';

export const oversightRoutes: RouteObject[] = [
  { path: 'capture', lazy: { Component: async () => (await import('./capture-page.js')).CapturePage } },
  { path: 'audit', lazy: { Component: async () => (await import('./audit-page.js')).AuditPage } },
  { path: 'erasure', lazy: { Component: async () => (await import('./erasure-page.js')).ErasurePage } },
];

export const usageRoutes: RouteObject[] = [
  { path: 'usage', lazy: { Component: async () => (await import('./usage-page.js')).UsagePage } },
];
