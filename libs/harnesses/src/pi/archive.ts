import type { Archive } from '../archive.js';
import { fieldsOf, stringOf, timeOf } from '../values.js';
import { transcriptsOn } from './folders.js';
import { piRecorder } from './recorder.js';

export const piArchive: Archive = {
  harness: 'pi',

  find: transcriptsOn,

  identify([header = {}, ...entries]) {
    const externalId = stringOf(header.id);
    // opensre's header and Carryover's own have the same type, but a `created_at`.
    if (header.type !== 'session' || !externalId || !('timestamp' in header)) return undefined;
    const change = fieldsOf(entries.find(({ type }) => type === 'model_change'));
    const model = stringOf(change.modelId);
    return {
      externalId,
      cwd: stringOf(header.cwd),
      createdAt: timeOf(header.timestamp),
      model: model ? { provider: stringOf(change.provider), id: model } : undefined,
    };
  },

  titleIn: ({ type, name }) => (type === 'session_info' ? (stringOf(name) ?? '') : undefined),

  read: piRecorder,
};
