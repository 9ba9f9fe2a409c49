import type { RouteObject } from 'react-router';

export const linkRoutes: RouteObject[] = [];
