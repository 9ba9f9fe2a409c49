import type { RouteObject } from 'react-router';

export const teamRoutes: RouteObject[] = [
  { path: 'members', lazy: { Component: async () => (await import('./members-page.js')).MembersPage } },
  {
    path: 'members/invitations',
    lazy: { Component: async () => (await import('./invitations-page.js')).InvitationsPage },
  },
  { path: 'members/groups', lazy: { Component: async () => (await import('./groups-page.js')).GroupsPage } },
  { path: 'keys', lazy: { Component: async () => (await import('./keys-page.js')).KeysPage } },
  { path: 'sign-in', lazy: { Component: async () => (await import('./provider-page.js')).ProviderPage } },
];
