import { basename, join } from 'node:path';
import { ANY, pathsAt } from '../archive-files.js';
import type { Archive } from '../archive.js';
import { fieldsOf, stringOf } from '../values.js';
import { eventsOfShard } from './trace.js';

const SHARD = /^(.+)_(\d{3,})\.jsonl$/;
const ID = /^session-(\d{4}-\d\d-\d\d)-(\d\d)-(\d\d)-(\d\d)-[\da-f]{8}$/;

/** An id spells its time in the zone of the machine that made it, which is taken to be this one. */
function timeIn(id: string): string | undefined {
  const time = ID.test(id) ? Date.parse(id.replace(ID, '$1T$2:$3:$4')) : Number.NaN;
  return Number.isNaN(time) ? undefined : new Date(time).toISOString();
}

export const penguinArchive: Archive = {
  harness: 'penguin',

  find: ({ env, userHome }) =>
    pathsAt(env.PENGUIN_HOME || join(userHome, '.penguin/data'), ANY, 'agents', ANY, 'traces', ANY, SHARD),

  identify(head, path) {
    const meta = fieldsOf(head.find(({ type }) => type === 'session_meta')?.payload);
    // Codex has a `session_meta` too. A shard whose own is torn is still known by its name.
    const isTrace = head.some(({ type }) => type === 'model_msg') || 'model_id' in meta || 'workspace' in meta;
    const externalId = stringOf(meta.session_id) ?? SHARD.exec(basename(path))?.[1];
    if (!isTrace || !externalId) return undefined;
    const model = stringOf(meta.model_id);
    return {
      externalId,
      cwd: stringOf(meta.workspace),
      createdAt: timeIn(externalId),
      model: model ? { provider: stringOf(meta.provider), id: model } : undefined,
    };
  },

  *read(paths, records) {
    for (const path of paths) yield* eventsOfShard(records(path), SHARD.exec(basename(path))?.[2]);
  },
};
