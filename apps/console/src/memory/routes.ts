import type { RouteObject } from 'react-router';

export const memoryRoutes: RouteObject[] = [
  { path: 'memory', lazy: { Component: async () => (await import('./stores/stores-page.js')).StoresPage } },
  {
    path: 'memory/:store',
    lazy: { Component: async () => (await import('./stores/store-frame.js')).StoreFrame },
    children: [
      { path: 'changes', lazy: { Component: async () => (await import('./history/changes.js')).ChangesTab } },
      {
        path: 'conflicts',
        lazy: { Component: async () => (await import('./conflicts/conflicts-tab.js')).ConflictsTab },
      },
      {
        lazy: { Component: async () => (await import('./browse/browser.js')).Browser },
        children: [
          { index: true, lazy: { Component: async () => (await import('./history/changes.js')).RecentChanges } },
          {
            path: ':memory',
            lazy: { Component: async () => (await import('./browse/memory-frame.js')).MemoryFrame },
            children: [
              { index: true, lazy: { Component: async () => (await import('./browse/page-tab.js')).PageTab } },
              {
                path: 'history/:version?',
                lazy: { Component: async () => (await import('./history/history-tab.js')).HistoryTab },
              },
              {
                path: 'recipients',
                lazy: { Component: async () => (await import('./browse/recipients-tab.js')).RecipientsTab },
              },
            ],
          },
        ],
      },
    ],
  },
  // Outside the store's frame, since a draft must open even if its store is gone.
  ...['memory/:store/new', 'memory/:store/:memory/edit'].map((path) => ({
    path,
    lazy: { Component: async () => (await import('./edit/edit-page.js')).EditPage },
  })),
  {
    path: 'memory/:store/conflicts/:conflict',
    lazy: { Component: async () => (await import('./conflicts/conflict-page.js')).ConflictPage },
  },
];
