export { can, demand, type Actor, type Permission } from './actor.js';
export { ApiKeys, type ApiKey } from './api-keys.js';
export { AuthModule } from './auth.module.js';
export { Caller, Requires } from './decorators.js';
export { Members, type Member } from './members.js';
export { Tenants } from './tenants.js';
