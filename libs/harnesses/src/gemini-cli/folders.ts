// Gemini CLI keeps a project's sessions in tmp/NAME/chats, and says in tmp/NAME/.project_root whose they are.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Machine } from '../connector.js';
import { headerOf, pathsIn } from '../look-up.js';

const OWNER_FILE = '.project_root';

export const geminiFolder = ({ env, userHome }: Machine): string => resolve(env.GEMINI_CLI_HOME || userHome, '.gemini');

export const projectFolders = (machine: Machine): string[] => pathsIn(join(geminiFolder(machine), 'tmp'));

export const transcriptsIn = (project: string): string[] => pathsIn(join(project, 'chats'), /^session-.*\.jsonl$/);

export const projectOf = (transcript: string): string => dirname(dirname(transcript));

export function ownerOf(project: string): string | undefined {
  try {
    return readFileSync(join(project, OWNER_FILE), 'utf8').trim() || undefined;
  } catch {
    return undefined;
  }
}

/** The oldest, since a resume starts a second file under the same id and abandons it. */
export function findTranscript(project: string, id: string): string | undefined {
  const named = transcriptsIn(project).filter((path) => path.endsWith(`-${id.slice(0, 8)}.jsonl`));
  const own = named.map((path) => ({ path, header: headerOf(path) })).filter(({ header }) => header.sessionId === id);
  return own.sort((a, b) => String(a.header.startTime).localeCompare(String(b.header.startTime)))[0]?.path;
}

export const findProject = (machine: Machine, cwd: string): string | undefined =>
  projectFolders(machine).find((project) => ownerOf(project) === cwd);

/** For a folder that Gemini CLI has not run in. It finds the project by its owner's file, whatever its name. */
export function makeProject(machine: Machine, cwd: string): string {
  const stem =
    basename(cwd)
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join('-') ?? 'project';
  const root = geminiFolder(machine);
  const isTaken = (name: string): boolean => ['tmp', 'history'].some((area) => existsSync(join(root, area, name)));
  let name = stem;
  for (let number = 1; isTaken(name); number += 1) name = `${stem}-${number}`;
  const project = join(root, 'tmp', name);
  mkdirSync(project, { recursive: true });
  writeFileSync(join(project, OWNER_FILE), cwd, { flag: 'wx' });
  return project;
}
