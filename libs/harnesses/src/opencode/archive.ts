import { join } from 'node:path';
import type { Archive } from '../archive.js';
import { type Fields, fieldsOf, itemsOf, stringOf } from '../values.js';
import { exportSessions, hasDatabase } from './database.js';
import { eventsOf, isoOf, originOf } from './messages.js';
import { Opencode } from './program.js';

/** It reads what `exportSessions` writes, and the one document that `opencode export` prints. */
export const opencodeArchive: Archive = {
  harness: 'opencode',

  find(machine, scratch) {
    if (!hasDatabase(machine)) return [];
    return Opencode.use(machine, (opencode) => exportSessions(opencode, join(scratch, 'opencode')));
  },

  identify([session = {}]) {
    const { id, parentID, directory, time, model } = fieldsOf(session.info);
    const externalId = stringOf(id);
    if (!externalId?.startsWith('ses')) return undefined;
    if (parentID) return 'part';
    const modelId = stringOf(fieldsOf(model).id);
    return {
      externalId,
      cwd: stringOf(directory),
      createdAt: isoOf(fieldsOf(time).created),
      model: modelId ? { provider: stringOf(fieldsOf(model).providerID), id: modelId } : undefined,
    };
  },

  *read(paths, records) {
    for (const path of paths) {
      let session: Fields | undefined;
      for (const { record } of records(path)) {
        if (!session) yield* originOf(record);
        const messages = session ? [record] : itemsOf(record.messages).map(fieldsOf);
        session ??= record;
        for (const message of messages) yield* eventsOf(message, session);
      }
    }
  },
};
