import type { RouteObject } from 'react-router';

export const workspaceListRoutes: RouteObject[] = [
  { path: 'workspaces', lazy: { Component: async () => (await import('./list/workspaces-page.js')).WorkspacesPage } },
  { path: 'workspaces/:id', lazy: { Component: async () => (await import('./list/workspace-page.js')).WorkspacePage } },
];

export const workspaceRoutes: RouteObject[] = [
  {
    path: 'settings',
    lazy: { Component: async () => (await import('./settings/settings-page.js')).SettingsPage },
    children: [
      { index: true, lazy: { Component: async () => (await import('./descriptor/descriptor-tab.js')).DescriptorTab } },
      { path: 'revisions', lazy: { Component: async () => (await import('./revisions/history-tab.js')).HistoryTab } },
      {
        path: 'revisions/:id',
        lazy: { Component: async () => (await import('./revisions/revision-tab.js')).RevisionTab },
      },
      { path: 'secrets', lazy: { Component: async () => (await import('./settings/secrets-tab.js')).SecretsTab } },
      {
        path: 'readiness',
        lazy: { Component: async () => (await import('./settings/readiness-tab.js')).ReadinessTab },
      },
      {
        path: 'retention',
        lazy: { Component: async () => (await import('./settings/retention-tab.js')).RetentionTab },
      },
      { path: 'projects', lazy: { Component: async () => (await import('./settings/projects-tab.js')).ProjectsTab } },
    ],
  },
];
