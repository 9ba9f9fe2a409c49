import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { markOf } from '../event-shapes.js';
import { writeNewTranscript } from '../new-transcript.js';
import { isOnPath } from '../programs.js';
import type { Argv, Continuation, Resumer } from '../resumer.js';
import type { Fields } from '../values.js';
import { hasDatabase } from './database.js';
import { MARK } from './messages.js';
import { type Model, usualModel } from './model.js';
import { Opencode, sqlText } from './program.js';

const NO_TOKENS = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };

const argvOf = (id: string): Argv => ['opencode', '--session', id];

/** opencode orders by ids, which start with the time: forwards for messages, and backwards for sessions. */
const stampOf = (millis: number, direction: 1n | -1n): string =>
  BigInt.asUintN(48, direction * BigInt(millis) * 4096n)
    .toString(16)
    .padStart(12, '0');

/** In the form of `opencode export`, with a millisecond for each message up to now. */
function documentOf(sessionID: string, { cwd, title, source, messages }: Continuation, model: Model): Fields {
  const start = Date.now() - messages.length;
  const idOf = (kind: string, index: number): string =>
    `${kind}_${stampOf(start + index, 1n)}${MARK}${sessionID.slice(-14)}`;
  const copies = messages.map(({ role, text }, index) => {
    const [messageID, created] = [idOf('msg', index), start + index];
    const details =
      role === 'user'
        ? { time: { created }, model }
        : {
            time: { created, completed: created },
            ...model,
            parentID: idOf('msg', index - 1),
            mode: 'build',
            path: { cwd, root: cwd },
            cost: 0,
            tokens: NO_TOKENS,
            finish: 'stop',
          };
    return {
      info: { id: messageID, sessionID, role, agent: 'build', ...details },
      parts: [{ id: idOf('prt', index), sessionID, messageID, type: 'text', text }],
    };
  });
  const time = { created: start, updated: Date.now() };
  const info = { id: sessionID, slug: MARK, title, version: '0', metadata: { [MARK]: markOf(source) }, time };
  return { info, messages: copies };
}

export const opencodeResumer: Resumer = {
  harness: 'opencode',
  program: 'opencode',

  write: (machine, continuation) =>
    Opencode.use(machine, async (opencode) => {
      const externalId = `ses_${stampOf(Date.now(), -1n)}${randomBytes(7).toString('hex')}`;
      const model = await usualModel(machine, opencode, continuation.cwd);
      const path = join(opencode.scratch, 'session.json');
      writeNewTranscript(path, [documentOf(externalId, continuation, model)]);
      await opencode.run(['import', path], continuation.cwd);
      return { externalId, argv: argvOf(externalId) };
    }),

  async reopen(machine, externalId) {
    if (!hasDatabase(machine) || !isOnPath(machine, 'opencode')) return undefined;
    const query = `SELECT json_object('id', id) AS line FROM session WHERE id = ${sqlText(externalId)}`;
    const found = await Opencode.use(machine, async (opencode) => [...(await opencode.select(query))]);
    return found.length > 0 ? argvOf(externalId) : undefined;
  },
};
