import type { Archive } from '../archive.js';
import { fieldsOf, stringOf, timeOf } from '../values.js';
import { codexHome } from './folders.js';
import { codexRecorder } from './recorder.js';
import { isSubagent, rolloutsIn } from './rollouts.js';

export const codexArchive: Archive = {
  harness: 'codex',

  find: (machine) => rolloutsIn(codexHome(machine)),

  identify([header = {}, ...records]) {
    const meta = fieldsOf(header.payload);
    const externalId = stringOf(meta.id);
    if (header.type !== 'session_meta' || !externalId) return undefined;
    if (isSubagent(meta)) return 'part';
    const git = fieldsOf(meta.git);
    const model = stringOf(fieldsOf(records.find(({ type }) => type === 'turn_context')?.payload).model);
    return {
      externalId,
      cwd: stringOf(meta.cwd),
      createdAt: timeOf(meta.timestamp),
      model: model ? { provider: stringOf(meta.model_provider), id: model } : undefined,
      branch: stringOf(git.branch),
      remote: stringOf(git.repository_url),
    };
  },

  read: codexRecorder,
};
