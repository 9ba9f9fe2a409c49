import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { markOf } from '../event-shapes.js';
import { pathsIn } from '../look-up.js';
import { writeNewTranscript } from '../new-transcript.js';
import type { CopiedMessage, Resumer } from '../resumer.js';
import type { Fields } from '../values.js';
import { sessionFolder, settingOf, transcriptsOn } from './folders.js';
import { MARK } from './transcript.js';

const TOKENS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const USAGE = { ...TOKENS, totalTokens: 0, cost: { ...TOKENS, total: 0 } };

function messageOf({ role, text }: CopiedMessage, timestamp: number, model: Fields): Fields {
  const message = { role, content: [{ type: 'text', text }], timestamp };
  return role === 'user' ? message : { ...message, ...model, stopReason: 'stop', usage: USAGE };
}

export const piResumer: Resumer = {
  harness: 'pi',
  program: 'pi',

  write(machine, { cwd, title, source, messages }) {
    const [externalId, now] = [randomUUID(), new Date()];
    const timestamp = now.toISOString();
    // pi goes on with the model of the last reply, and warns if that names none.
    const model = { provider: settingOf(machine, 'defaultProvider'), model: settingOf(machine, 'defaultModel') };
    const entries = [
      { id: MARK, type: 'custom', customType: MARK, data: markOf(source) },
      { id: `${MARK}-title`, type: 'session_info', name: title },
      ...messages.map((copy, index) => ({
        id: `${MARK}-${index}`,
        type: 'message',
        message: messageOf(copy, +now, model),
      })),
    ];
    const path = join(sessionFolder(machine, cwd), `${timestamp.replace(/[:.]/g, '-')}_${externalId}.jsonl`);
    writeNewTranscript(path, [
      { type: 'session', version: 3, id: externalId, timestamp, cwd },
      ...entries.map((entry, index) => ({ ...entry, parentId: entries[index - 1]?.id ?? null, timestamp })),
    ]);
    return { externalId, path, argv: ['pi', '--session', path] };
  },

  reopen(machine, externalId, cwd) {
    const paths = [...pathsIn(sessionFolder(machine, cwd)), ...transcriptsOn(machine)];
    const path = paths.find((candidate) => candidate.endsWith(`_${externalId}.jsonl`));
    return path === undefined ? undefined : ['pi', '--session', path];
  },
};
