import type { RouteObject } from 'react-router';

export const memoryRoutes: RouteObject[] = [];
