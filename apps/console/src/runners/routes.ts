import type { RouteObject } from 'react-router';

export const runnerRoutes: RouteObject[] = [];
