// Fails the build if a route names no permission.
import { ApiModule } from '../dist/apps/api/src/api.module.js';
import { demandGuardedRoutes } from '../dist/libs/auth/src/index.js';

demandGuardedRoutes(ApiModule);
