import type { RouteObject } from 'react-router';

export const workspaceListRoutes: RouteObject[] = [];

export const workspaceRoutes: RouteObject[] = [];
