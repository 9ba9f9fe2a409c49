import { createHash, randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { markOf } from '../event-shapes.js';
import { writeNewTranscript } from '../new-transcript.js';
import type { Argv, CopiedMessage, Resumer } from '../resumer.js';
import type { Fields } from '../values.js';
import { findProject, findTranscript, makeProject } from './folders.js';
import { MARK } from './transcript.js';

/** Gemini CLI takes a prompt that starts like this for a command or for its own text, and leaves it out of a resume. */
const LEFT_OUT = /^(?=\s*(?:[/?]|<(?:session|hook)_context>))/;

const argvOf = (id: string): Argv => ['gemini', '--resume', id];

const messageOf = ({ role, text }: CopiedMessage): Fields =>
  role === 'user'
    ? { type: 'user', content: [{ text: text.replace(LEFT_OUT, '> ') }] }
    : { type: 'gemini', content: text };

export const geminiResumer: Resumer = {
  harness: 'gemini-cli',
  program: 'gemini',

  write(machine, { cwd, title, source, messages }) {
    const [sessionId, timestamp] = [randomUUID(), new Date().toISOString()];
    const project = findProject(machine, cwd) ?? makeProject(machine, cwd);
    const name = `session-${timestamp.slice(0, 16).replace(':', '-')}-${sessionId.slice(0, 8)}.jsonl`;
    const path = join(project, 'chats', name);
    const projectHash = createHash('sha256').update(cwd).digest('hex');
    const note = { type: 'info', content: `This goes on from ${source.sessionId}.`, [MARK]: markOf(source) };
    writeNewTranscript(path, [
      { sessionId, projectHash, startTime: timestamp, lastUpdated: timestamp, kind: 'main', summary: title },
      ...[note, ...messages.map(messageOf)].map((message, index) => ({
        id: `${MARK}-${index}`,
        timestamp,
        ...message,
      })),
    ]);
    return { externalId: sessionId, path, argv: argvOf(sessionId) };
  },

  reopen(machine, externalId, cwd) {
    const project = findProject(machine, cwd);
    return project && findTranscript(project, externalId) ? argvOf(externalId) : undefined;
  },
};
