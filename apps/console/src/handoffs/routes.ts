import type { RouteObject } from 'react-router';

export const handoffRoutes: RouteObject[] = [];
