import { statSync } from 'node:fs';
import { basename, join, sep } from 'node:path';
import type { NewEventInput } from '#libs/contract';
import type { Archive } from '../archive.js';
import { said } from '../event-shapes.js';
import { pathsIn } from '../look-up.js';
import { type Fields, fieldsOf, itemsOf, stringOf } from '../values.js';

const PROJECT = /([^\\/]+)[\\/]agent-transcripts[\\/]/;
const QUERY = /<user_query>\s*(.*?)\s*<\/user_query>/s;

const slugOf = (path: string): string => path.replace(/[^a-z0-9]+/gi, '-').replace(/^-|-$/g, '');

/** A project's name has lost the punctuation of its folder's path, which only the disk can give back. */
function folderOf(slug: string, from: string = sep): string | undefined {
  for (const path of pathsIn(from)) {
    if (slugOf(basename(path)) === '') continue;
    if (slugOf(path) === slug) return path;
    const found = slug.startsWith(`${slugOf(path)}-`) ? folderOf(slug, path) : undefined;
    if (found) return found;
  }
  return undefined;
}

const isMessage = ({ role, message }: Fields): boolean =>
  (role === 'user' || role === 'assistant') && Array.isArray(fieldsOf(message).content);

function messageIn({ role, message }: Fields, key: string): NewEventInput[] {
  const texts = itemsOf(fieldsOf(message).content).flatMap((block) => stringOf(fieldsOf(block).text) ?? []);
  const text = texts.join('\n');
  return role === 'user' ? said('user.message', QUERY.exec(text)?.[1] ?? text, key) : said('agent.message', text, key);
}

/** Only what was said: a tool call there has no id by which to tell it from the one that a hook reported. */
export const cursorArchive: Archive = {
  harness: 'cursor',
  lacksTimes: true,

  find: ({ userHome }) =>
    pathsIn(join(userHome, '.cursor/projects'))
      .flatMap((project) => pathsIn(join(project, 'agent-transcripts')))
      .flatMap((path) => (path.endsWith('.jsonl') ? [path] : pathsIn(path, /\.jsonl$/))),

  identify([first = {}], path) {
    if (!isMessage(first) || 'type' in first || 'uuid' in first) return undefined;
    if (path.split(sep).at(-2) === 'subagents') return 'part';
    const slug = PROJECT.exec(path)?.[1];
    const { birthtimeMs, mtimeMs } = statSync(path);
    return {
      externalId: basename(path, '.jsonl'),
      cwd: slug && folderOf(slugOf(slug)),
      createdAt: new Date(Math.min(birthtimeMs || mtimeMs, mtimeMs)).toISOString(),
    };
  },

  *read(paths, records) {
    let count = 0;
    for (const path of paths) {
      const at = statSync(path).mtime.toISOString();
      for (const { record } of records(path)) {
        if (!isMessage(record)) continue;
        count += 1;
        yield* messageIn(record, `message:${count}`).map((event) => ({ ...event, processed_at: at }));
      }
    }
  },
};
