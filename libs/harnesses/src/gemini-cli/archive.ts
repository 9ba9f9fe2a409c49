import type { Archive } from '../archive.js';
import { stringOf, timeOf } from '../values.js';
import { ownerOf, projectFolders, projectOf, transcriptsIn } from './folders.js';
import { geminiRecorder } from './recorder.js';

export const geminiArchive: Archive = {
  harness: 'gemini-cli',

  find: (machine) => projectFolders(machine).flatMap(transcriptsIn),

  identify([header = {}, ...messages], path) {
    const externalId = stringOf(header.sessionId);
    if (!externalId || !('projectHash' in header) || 'messages' in header) return undefined;
    if (header.kind === 'subagent') return 'part';
    const model = messages.map((message) => stringOf(message.model)).find(Boolean);
    return {
      externalId,
      cwd: ownerOf(projectOf(path)),
      createdAt: timeOf(header.startTime),
      model: model ? { provider: 'google', id: model } : undefined,
    };
  },

  read: geminiRecorder,
};
