import { posix } from 'node:path';
import { isCommitId, isRepositoryPath, MemoryTier, splitFrontMatter } from '#libs/contract';
import { oneLine } from './one-line.js';

/** What a memory says of itself. */
export interface Attributes {
  title: string | null;
  tier: MemoryTier;
  pinned: boolean;
  tags: string[];
  links: string[];
  /** The paths and ids of the memories that it replaces. */
  supersedes: string[];
  /** The files and folders that it is about, from the top of a repository. */
  files: string[];
  /** The commit at which it was true. */
  commit: string | null;
  branch: string | null;
  expiresAt: Date | null;
}

export interface Note {
  attributes: Attributes;
  /** The content without its front matter. */
  body: string;
  /** The front matter's values that describe the subject: tags, links, and fields that we do not know. */
  keywords: string[];
}

const OPENING_HEADING = /^\s*#{1,6}[ \t]+(?<title>[^\r\n]+)/;
const EXPIRY_FIELDS = ['expires', 'expires_at', 'expiry'];
const SETTINGS = new Set(['title', 'tier', 'pinned', 'supersedes', ...EXPIRY_FIELDS]);
const LIST_ITEMS = 50;

/** Never fails: front matter that does not parse is part of the body, and a value that makes no sense is left out. */
export function readNote(content: string): Note {
  const { fields, body } = splitFrontMatter(content);

  const one = (name: string): string => [fields.get(name)].flat()[0] ?? '';
  const many = (name: string, separator: string): string[] => {
    const value = fields.get(name) ?? [];
    const items = Array.isArray(value) ? value : value.split(separator);
    return [...new Set(items.map(oneLine).filter(Boolean))].slice(0, LIST_ITEMS);
  };
  const attributes = {
    title: oneLine(one('title')) || oneLine(OPENING_HEADING.exec(body)?.groups?.title ?? '') || null,
    tier: MemoryTier.safeParse(one('tier').toLowerCase()).data ?? 'semantic',
    pinned: /^(?:true|yes|on)$/i.test(one('pinned')),
    tags: many('tags', ','),
    links: many('links', ', '),
    supersedes: many('supersedes', ',').map((name) =>
      /^mem_\w+$/.test(name) ? name : name.replace(/^(?:\.?\/)?/, '/').normalize(),
    ),
    files: [...new Set(many('files', ',').map(repositoryPath))].filter(isRepositoryPath),
    commit: isCommitId(one('commit')) ? one('commit').toLowerCase() : null,
    branch: oneLine(one('branch')) || null,
    expiresAt: readTime(EXPIRY_FIELDS.map(one).find(Boolean) ?? ''),
  };
  const keywords = [...fields].flatMap(([name, values]) => (SETTINGS.has(name) ? [] : values));
  return { attributes, body, keywords };
}

/** People write `./src/`, `src\a.ts` and `src/a.ts:42`. */
function repositoryPath(typed: string): string {
  const withoutLine = typed.replace(/(?::\d+(?:[-:]\d+)?|#L\d+(?:-L\d+)?)$/, '');
  return posix.normalize(withoutLine.replaceAll('\\', '/')).replace(/^\/|\/$/g, '');
}

const TIME =
  /^(?<day>[12]\d{3}-\d\d-\d\d)(?:[T ](?<time>\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(?<zone>Z|[+-]\d\d:?\d\d)?)?$/i;

/** A day alone lasts to its end, and a time with no zone is in UTC. */
function readTime(text: string): Date | null {
  const { day, time = '24:00', zone = 'Z' } = TIME.exec(text)?.groups ?? {};
  // `Date` would take 30 February for a day in March.
  if (!day || new Date(day).toJSON()?.slice(0, 10) !== day) return null;
  const date = new Date(`${day}T${time}${zone.toUpperCase()}`);
  return Number.isNaN(date.getTime()) ? null : date;
}
