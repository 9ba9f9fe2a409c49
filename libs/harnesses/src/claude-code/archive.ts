import { basename, join } from 'node:path';
import { ANY, JSONL, pathsAt } from '../archive-files.js';
import type { Archive } from '../archive.js';
import { type Fields, fieldsOf, stringOf } from '../values.js';
import { configFolder } from './folders.js';
import { claudeCodeRecorder } from './recorder.js';

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/;

const isConversation = (record: Fields): boolean =>
  (record.type === 'user' || record.type === 'assistant') &&
  'content' in fieldsOf(record.message) &&
  ('uuid' in record || 'sessionId' in record);

const stringsIn = (records: Fields[], field: string): string[] =>
  records.flatMap((each) => stringOf(each[field]) ?? []);

/** Claude Code goes by the file's name, and the records that a fork has copied may bear its parent's id. */
function idOf(head: Fields[], path: string): string {
  const name = basename(path, '.jsonl');
  const ids = stringsIn(head, 'sessionId');
  const isInPlace = UUID.test(name) && basename(join(path, '../..')) === 'projects';
  return isInPlace || ids.includes(name) ? name : (ids.at(-1) ?? name);
}

export const claudeCodeArchive: Archive = {
  harness: 'claude-code',

  find: (machine) => pathsAt(configFolder(machine), 'projects', ANY, JSONL),

  identify(head, path) {
    const conversation = head.filter(isConversation);
    if (conversation.length === 0) return undefined;
    const own = conversation.filter(({ isSidechain }) => isSidechain !== true);
    if (own.length === 0) return 'part';
    const messages = own.map(({ message }) => fieldsOf(message));
    const model = stringsIn(messages, 'model').find((id) => id !== '<synthetic>');
    return {
      externalId: idOf(head, path),
      cwd: stringsIn(head, 'cwd')[0],
      // As it records a detached HEAD, and a folder that is no checkout.
      branch: stringsIn(head, 'gitBranch').find((branch) => branch !== 'HEAD'),
      model: model ? { provider: 'anthropic', id: model } : undefined,
    };
  },

  titleIn: ({ type, customTitle }) => (type === 'custom-title' ? (stringOf(customTitle) ?? '') : undefined),

  read: claudeCodeRecorder,
};
