import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { plural } from '#libs/contract';
import { thisMachine } from '../capture/installation.js';
import { NotFoundError } from '../failures.js';
import { isMarkdown, type Note, noteOf, notesIn } from './notes.js';
import { type Transcript, Transcripts } from './transcripts.js';
import { filesBelow, type Ignored } from './walk.js';

export interface Sources {
  transcripts: Transcript[];
  notes: Note[];
  ignored: Ignored[];
}

/** In a folder, only these are opened. A file that is named may be called anything. */
const MAY_BE_TRANSCRIPT = /\.(?:jsonl?|ndjson)$/i;

async function addFolder(folder: string, transcripts: Transcripts, { notes, ignored }: Sources): Promise<void> {
  const files = [...filesBelow(folder, ignored)];
  const found = files.filter((file) => MAY_BE_TRANSCRIPT.test(file) && transcripts.add(file, false));
  const markdown = await notesIn(folder, files);
  if (found.length === 0 && markdown.length === 0) {
    ignored.push({ path: folder, reason: 'It holds no transcript and no Markdown.', failed: true });
  } else if (found.length === 0) {
    for (const note of markdown) notes.push(note);
  } else if (markdown.length > 0) {
    // Sessions are private and memory is the team's, so a harness's folder must not give away its notes in passing.
    const reason = `It holds transcripts, so its ${plural(markdown.length, 'Markdown file')} stayed out. Name them to import them.`;
    ignored.push({ path: folder, reason, failed: false });
  }
}

/** What the paths hold or, with none, the transcripts that harnesses have left on this machine. */
export async function findSources(paths: string[], scratch: string): Promise<Sources> {
  const sources: Sources = { transcripts: [], notes: [], ignored: [] };
  const transcripts = new Transcripts(scratch, sources.ignored);
  if (paths.length === 0) await transcripts.discover(thisMachine());
  for (const typed of paths) {
    const stats = typed === '' ? undefined : statSync(typed, { throwIfNoEntry: false });
    if (!stats) throw new NotFoundError(`There is no file or folder "${typed}". Nothing was imported.`);
    const path = resolve(typed);
    if (stats.isDirectory()) await addFolder(path, transcripts, sources);
    else if (!stats.isFile()) throw new Error(`${typed} is not a regular file. Save it as one first.`);
    else if (isMarkdown(path)) sources.notes.push(await noteOf(path));
    else transcripts.add(path, true);
  }
  return { ...sources, transcripts: transcripts.finish() };
}
