// What goes before a transaction's work. Each setting is local to it, so nothing outlives it on a pooled connection.
// Prisma misreads timestamps in any zone but UTC. Compiling a query that only looks costly, as a search does, takes
// longer than running it.
import type { Preamble } from './pipeline.js';
import { statement } from './sql.js';

export const tagOf = (tenantId: string): number => Number.parseInt(tenantId.slice(-7), 16) || 0;

/** The lock is the connection's own, and only shows `untilOthersEnd` whose transaction this is. */
export function transactionScope(role: string, tenantId: string, isSnapshot = false): Preamble {
  const scope = statement`
    SELECT set_config('role', ${role}, true), set_config('app.tenant', ${tenantId}, true),
           set_config('timezone', 'UTC', true), set_config('statement_timeout', '30s', true),
           set_config('jit', 'off', true), set_config('idle_in_transaction_session_timeout', '20s', true),
           pg_advisory_xact_lock_shared(${tagOf(tenantId)}, pg_backend_pid())`;
  return {
    first: [isSnapshot ? statement`BEGIN ISOLATION LEVEL REPEATABLE READ` : statement`BEGIN`, scope],
    later: [],
  };
}

/** With no `BEGIN`, each batch is a transaction of its own, and so sets the scope anew. */
export function readingScope(role: string, tenantId: string): Preamble {
  const scope = statement`
    SELECT set_config('role', ${role}, true), set_config('app.tenant', ${tenantId}, true),
           set_config('timezone', 'UTC', true), set_config('statement_timeout', '30s', true),
           set_config('jit', 'off', true), set_config('transaction_read_only', 'on', true)`;
  return { first: [scope], later: [scope] };
}
