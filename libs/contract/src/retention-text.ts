import { plural } from './wording.js';
import type { RetentionReport } from './workspaces.js';

/** Empty if there is nothing. */
export function describeRetention({ sessions, expired_memories, memory_versions, revisions }: RetentionReport): string {
  return [
    sessions && plural(sessions, 'session'),
    expired_memories && plural(expired_memories, 'expired memory', 'expired memories'),
    memory_versions && plural(memory_versions, 'memory version'),
    revisions && plural(revisions, 'revision'),
  ]
    .filter(Boolean)
    .join(', ');
}
