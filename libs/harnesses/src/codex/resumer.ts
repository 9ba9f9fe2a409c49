import { randomUUID } from 'node:crypto';
import { join, sep } from 'node:path';
import { markOf } from '../event-shapes.js';
import { writeNewTranscript } from '../new-transcript.js';
import type { Argv, CopiedMessage, Resumer } from '../resumer.js';
import { type Fields, stringOf } from '../values.js';
import { ConfigFile } from './config-file.js';
import { codexHome, configPath } from './folders.js';
import { MARK } from './lineage.js';
import { isRolloutOf, rolloutsIn } from './rollouts.js';

const argvOf = (id: string): Argv => ['codex', 'resume', id];
const event = (payload: Fields): Fields => ({ type: 'event_msg', payload });

/** The model is sent the response item, and the person is shown the other. A prompt opens a turn, and a reply ends it. */
function recordsOf(threadId: string, { role, text }: CopiedMessage, index: number): Fields[] {
  const turn = { turn_id: `${MARK}-turn-${Math.floor(index / 2)}` };
  const sent = (type: string): Fields => ({
    type: 'response_item',
    payload: { type: 'message', role, content: [{ type, text }] },
  });
  const shown = (type: string, block: string): Fields => {
    const item = { type, id: `${MARK}-${index}`, content: [{ type: block, text }] };
    return event({ type: 'item_completed', thread_id: threadId, ...turn, item, completed_at_ms: Date.now() });
  };
  return role === 'user'
    ? [event({ type: 'task_started', ...turn }), sent('input_text'), shown('UserMessage', 'text')]
    : [shown('AgentMessage', 'Text'), sent('output_text'), event({ type: 'task_complete', ...turn })];
}

/** A rollout is named by the local time. */
function pathOf(home: string, id: string, now: Date): string {
  const time = new Date(+now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replaceAll(':', '-');
  return join(home, 'sessions', ...time.slice(0, 10).split('-'), `rollout-${time}-${id}.jsonl`);
}

export const codexResumer: Resumer = {
  harness: 'codex',
  program: 'codex',

  write(machine, { cwd, source, messages }) {
    const [id, now] = [randomUUID(), new Date()];
    const timestamp = now.toISOString();
    const meta = {
      id,
      timestamp,
      cwd,
      originator: 'carryover',
      cli_version: '0.0.0',
      source: 'cli',
      // The session goes on with the provider that is named here, and with none named, it is locked.
      model_provider: stringOf(new ConfigFile(configPath(machine)).get('model_provider')) ?? 'openai',
      // Codex appends in the format that it finds, and the older one leaves out the commands inside a script.
      history_mode: 'paginated',
      [MARK]: markOf(source),
    };
    const records = [{ type: 'session_meta', payload: meta }, ...messages.flatMap((copy, i) => recordsOf(id, copy, i))];
    const path = pathOf(codexHome(machine), id, now);
    writeNewTranscript(
      path,
      records.map((record, ordinal) => ({ timestamp, ordinal, ...record })),
    );
    return { externalId: id, path, argv: argvOf(id) };
  },

  reopen(machine, externalId) {
    // Codex does not resume one that has been archived.
    const current = rolloutsIn(codexHome(machine)).filter((path) => path.split(sep).at(-2) !== 'archived_sessions');
    return current.some((path) => isRolloutOf(path, externalId)) ? argvOf(externalId) : undefined;
  },
};
