// Which Markdown files become memories, and at which paths.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join, relative, sep } from 'node:path';
import { parse } from 'yaml';
import { locate, type Whereabouts } from '#libs/client';
import { fieldsOf, stringOf } from '#libs/harnesses';
import { toPath } from '../memory/scope.js';

/** Whose memory a note is, unless an option says otherwise. */
export type Owner =
  { kind: 'place'; whereabouts: Whereabouts } | { kind: 'project'; name: string } | { kind: 'workspace' };

export interface Note {
  file: string;
  path: string;
  owner: Owner;
  /** Its project in a wiki of several, which keeps their pages apart if they all go to one store. */
  section?: string;
}

const MANIFEST = '_meta.md';
/** ai-memory's own: its manifest, generated index, event ledger, unapproved proposals, reports and prompts. */
const NO_PAGE = /^\/(?:(?:_meta|index|log(?:-\d{4}-\d\d)?)\.md$|_(?:pending|lint|prompts)\/)/;

export const isMarkdown = (file: string): boolean => /\.(?:md|markdown)$/i.test(file);
const isInstructions = (file: string): boolean => /^(?:CLAUDE|AGENTS)\.md$/.test(basename(file));
const pathIn = (folder: string, file: string): string => toPath(relative(folder, file).split(sep).join('/'));
const at = (cwd: string): Owner => ({ kind: 'place', whereabouts: { cwd } });

/** Instructions for agents belong to the checkout that they are in. Any other note goes where `memory write` would put it. */
export async function noteOf(file: string, folder = dirname(file)): Promise<Note> {
  const { cwd, git } = isInstructions(file) ? await locate(dirname(file)) : { cwd: folder, git: undefined };
  if (git?.root) return { file, path: pathIn(git.root, join(cwd, basename(file))), owner: at(git.root) };
  return { file, path: pathIn(folder, file), owner: at(process.cwd()) };
}

interface WikiProject {
  folder: string;
  name: string;
  owner: Owner;
}

/** ai-memory names its folders by id, and says in a manifest which project each is. */
function wikiProjectOf(manifest: string): WikiProject[] {
  const frontMatter = /^\ufeff?---\r?\n(.*?)^---/ms.exec(readFileSync(manifest, 'utf8'))?.[1] ?? '';
  const fields = fieldsOf(parse(frontMatter, { logLevel: 'silent' }));
  const [name, cwd, identity] = [fields.project, fields.repo_path, fields.identity].map(stringOf);
  if (!name) return [];
  const remote = identity && /^[^/\s]+\.[^/\s]+\/./.test(identity) ? `https://${identity}` : undefined;
  let owner: Owner = { kind: 'project', name };
  if (name === '_global' || name === '_profile') owner = { kind: 'workspace' };
  else if (cwd ?? remote) owner = { kind: 'place', whereabouts: { cwd: cwd ?? name, remote } };
  return [{ folder: dirname(manifest), name, owner }];
}

function pagesOf(projects: WikiProject[], files: string[]): Note[] {
  // One person's private profile is not for a team's store.
  return projects
    .filter(({ name }) => !name.startsWith('_profile.'))
    .flatMap(({ folder, name, owner }) =>
      files
        .filter((file) => file.startsWith(folder + sep))
        .map((file) => ({ file, path: pathIn(folder, file), owner, section: projects.length > 1 ? name : undefined }))
        .filter(({ path }) => !NO_PAGE.test(path)),
    );
}

/** Of an ai-memory wiki its pages, of a checkout its instructions for agents, and of any other folder every note. */
export async function notesIn(folder: string, files: string[]): Promise<Note[]> {
  const visible = files.filter((file) => isMarkdown(file) && !/\/\.(?!claude\/CLAUDE\.md$)/.test(pathIn(folder, file)));
  const projects = visible.filter((file) => basename(file) === MANIFEST).flatMap(wikiProjectOf);
  if (projects.length > 0) return pagesOf(projects, visible);

  const instructions = visible.filter(isInstructions);
  const isCheckout = instructions.length > 0 && existsSync(join(folder, '.git'));
  const notes: Note[] = [];
  for (const file of isCheckout ? instructions : visible) notes.push(await noteOf(file, folder));
  return notes;
}
