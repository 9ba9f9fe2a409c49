import { randomUUID } from 'node:crypto';
import { basename, join } from 'node:path';
import type { Machine } from '../connector.js';
import { markOf } from '../event-shapes.js';
import { pathsIn } from '../look-up.js';
import { writeNewTranscript } from '../new-transcript.js';
import type { Argv, Resumer } from '../resumer.js';
import { MARK } from './copies.js';
import { configFolder } from './folders.js';

/** Claude Code names a longer path in another way, but finds a session by its id in any project. */
const LONGEST_NAME = 200;

const projects = (machine: Machine): string => join(configFolder(machine), 'projects');
const argvOf = (id: string): Argv => ['claude', '--resume', id];

export const claudeCodeResumer: Resumer = {
  harness: 'claude-code',
  program: 'claude',

  write(machine, { cwd, title, source, messages }) {
    const [sessionId, timestamp] = [randomUUID(), new Date().toISOString()];
    const uuids = messages.map(() => randomUUID());
    const records = messages.map(({ role, text }, index) => ({
      type: role,
      uuid: uuids[index],
      parentUuid: uuids[index - 1] ?? null,
      sessionId,
      timestamp,
      cwd,
      message: { role, content: role === 'user' ? text : [{ type: 'text', text }] },
      [MARK]: index === 0 ? markOf(source) : {},
    }));
    const project = cwd.replace(/[^a-zA-Z0-9]/g, '-').slice(0, LONGEST_NAME);
    const path = join(projects(machine), project, `${sessionId}.jsonl`);
    writeNewTranscript(path, [...records, { type: 'custom-title', customTitle: title, sessionId }]);
    return { externalId: sessionId, path, argv: argvOf(sessionId) };
  },

  reopen(machine, externalId) {
    const paths = pathsIn(projects(machine)).flatMap((project) => pathsIn(project));
    return paths.some((path) => basename(path) === `${externalId}.jsonl`) ? argvOf(externalId) : undefined;
  },
};
