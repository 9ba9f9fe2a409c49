import type { RouteObject } from 'react-router';

export const sessionRoutes: RouteObject[] = [
  { path: 'sessions', lazy: { Component: async () => (await import('./list/sessions-page.js')).SessionsPage } },
  { path: 'sessions/new', lazy: { Component: async () => (await import('./chat/new-page.js')).NewSessionPage } },
  {
    path: 'sessions/:id',
    lazy: { Component: async () => (await import('./detail/session-page.js')).SessionPage },
    children: [
      { index: true, lazy: { Component: async () => (await import('./detail/transcript-tab.js')).TranscriptTab } },
      { path: 'told', lazy: { Component: async () => (await import('./detail/told-tab.js')).ToldTab } },
      { path: 'wrote', lazy: { Component: async () => (await import('./detail/wrote-tab.js')).WroteTab } },
      { path: 'details', lazy: { Component: async () => (await import('./detail/details-tab.js')).DetailsTab } },
    ],
  },
];
