// JSONL version 2, which opensre writes and Carryover exports, and opensre's version 1.
import { join } from 'node:path';
import { Harness } from '#libs/contract';
import { ANY, JSONL, pathsAt } from '../archive-files.js';
import type { Archive, Identity } from '../archive.js';
import { type Fields, fieldsOf, stringOf, timeOf } from '../values.js';
import { currentEntries } from './branch.js';
import { eventsOf } from './entries.js';

function modelOf(id: unknown, provider: unknown): Identity['model'] {
  return typeof id === 'string' ? { id, provider: stringOf(provider) } : undefined;
}

/** What an export adds to the header, so that it comes back as the session that it was. */
function exportedFacts(facts: Fields): Partial<Identity> {
  const [branch, remote] = [facts.branch, facts.remote].map(stringOf);
  return { harness: Harness.safeParse(facts.harness).data, branch, remote };
}

export const opensreArchive: Archive = {
  harness: 'opensre',

  find({ env, userHome }) {
    const home = env.OPENSRE_HOME || join(userHome, '.opensre');
    const ofUsers = ['users', ANY, 'sessions', JSONL];
    return [
      ...pathsAt(home, 'sessions', JSONL),
      ...pathsAt(home, 'orgs', ANY, ...ofUsers),
      ...(env.OPENSRE_CONTEXT_ROOT ? pathsAt(env.OPENSRE_CONTEXT_ROOT, ...ofUsers) : []),
    ];
  },

  identify(head) {
    const [header = {}] = head;
    // pi's header has the same type, and `timestamp` in place of `created_at`.
    const isCurrent = header.type === 'session' && 'created_at' in header;
    const isFirstVersion = header.type === 'session_start' && 'started_at' in header;
    const externalId = stringOf(isCurrent ? header.id : header.session_id);
    if (!externalId || !(isCurrent || isFirstVersion)) return undefined;
    if (isCurrent && header.version !== 2)
      throw new Error(`It is a session of version ${JSON.stringify(header.version)}, and Carryover reads version 2.`);

    const facts = fieldsOf(header.carryover);
    const sources = [facts, ...head.map((entry) => fieldsOf(entry.metadata ?? entry))];
    return {
      externalId,
      cwd: stringOf(header.cwd),
      createdAt: timeOf(header.created_at ?? header.started_at),
      model: sources.map(({ model, provider }) => modelOf(model, provider)).find(Boolean),
      ...exportedFacts(facts),
    };
  },

  titleIn: (entry) => (entry.custom_type === 'session_name' ? (stringOf(entry.name) ?? '') : undefined),

  *read(paths, records) {
    for (const path of paths) yield* eventsOf(currentEntries(() => records(path)));
  },
};
