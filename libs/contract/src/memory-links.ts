// How one memory names another. The server finds backlinks by it, and the console follows links by it.
import type { MemoryName } from './memory-outline.js';

/** `[[target]]` or `[[target|text]]`. */
export const WIKI_LINK = /\[\[([^[\]|\n]{1,1024})(?:\|([^[\]\n]{1,1024}))?\]\]/g;
const INLINE_LINK = /\]\([ \t]{0,8}(?:<([^<>\n]{1,1024})>|((?:[^\s()]|\([^\s()]{0,64}\)){1,1024}))/g;
const LINK_DEFINITION = /^ {0,3}\[[^[\]\n]{1,256}\]:[ \t]*<?([^\s<>]+)/gm;
const FENCE = /^[\s>]*(`{3,}|~{3,})/;

/** A path's last segment, less `.md`. */
export const stemOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1).replace(/\.md$/i, '');

function decoded(target: string): string {
  try {
    return decodeURIComponent(target);
  } catch {
    return target;
  }
}

function pathFrom(from: string, target: string): string {
  const segments = target.startsWith('/') ? [] : from.split('/').slice(1, -1);
  for (const segment of target.split('/')) {
    if (segment === '..') segments.pop();
    else if (segment && segment !== '.') segments.push(segment);
  }
  return `/${segments.join('/')}`.normalize();
}

function withoutCode(body: string): string {
  let fence: string | undefined;
  const prose = body.split(/\r\n?|\n/).filter((line) => {
    const [mark, wasFenced] = [FENCE.exec(line)?.[1], fence !== undefined];
    if (fence === undefined) fence = mark;
    else if (mark?.startsWith(fence)) fence = undefined;
    return !wasFenced && fence === undefined;
  });
  return prose.join('\n').replace(/`[^`\n]+`/g, '');
}

/** Finds what a link means among one store's memories, given in the order of their paths. */
export class LinkTargets<Target extends MemoryName = MemoryName> {
  private readonly exact = new Map<string, Target>();
  private readonly named = new Map<string, Target>();

  constructor(memories: Target[]) {
    const lastFirst = memories.toReversed();
    for (const memory of memories) this.exact.set(memory.id, memory).set(memory.path, memory);
    for (const memory of lastFirst) if (memory.title) this.named.set(memory.title.toLowerCase(), memory);
    for (const memory of lastFirst) this.named.set(stemOf(memory.path).toLowerCase(), memory);
  }

  /** By its id, or by its whole path. */
  get(key: string): Target | undefined {
    return this.exact.get(key);
  }

  /** The target of a Markdown link in the memory at `from`. */
  linked(from: string, href: string): Target | undefined {
    return this.at(from, decoded(href.replace(/#.*/s, '')));
  }

  /** The target of a wiki link, or of a name in front matter. */
  called(from: string, text: string): Target | undefined {
    const whole = text.trim().replace(/^\[\[|\]\]$/g, '');
    const find = (name: string): Target | undefined =>
      this.at(from, name) ?? this.named.get(name.normalize().toLowerCase().replace(/\.md$/, ''));
    return find(whole) ?? find(whole.replace(/#.*/s, ''));
  }

  /** All that a body links to. */
  within(from: string, body: string): Target[] {
    const prose = withoutCode(body);
    const links = [...prose.matchAll(INLINE_LINK), ...prose.matchAll(LINK_DEFINITION)];
    return [
      ...links.map(([, one, other]) => this.linked(from, one ?? other ?? '')),
      ...[...prose.matchAll(WIKI_LINK)].map(([, name = '']) => this.called(from, name)),
    ].filter((target) => target !== undefined);
  }

  private at(from: string, target: string): Target | undefined {
    if (!target || /^([a-z]+:)?\/\//i.test(target)) return undefined;
    const paths = [pathFrom(from, target), pathFrom('/', target)].flatMap((path) => [path, `${path}.md`]);
    return [...paths, target].map((key) => this.exact.get(key)).find(Boolean);
  }
}
