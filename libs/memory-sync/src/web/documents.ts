import { LIMITS, MemoryPath, WebDocument } from '#libs/contract';
import { LinkError } from '../link.js';

/** From a secret: a URL on each line, and after it a path. No part of such a URL is fit to be a name. */
export function parseDocuments(text: string): WebDocument[] {
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter((line) => line && !line.startsWith('#'));
  if (lines.length > LIMITS.linkDocuments) throw new LinkError('too_large');
  return lines.map((line) => {
    const [, url, path] = /^(\S+)\s+\/?(\S.*)$/.exec(line) ?? [];
    const { data } = WebDocument.safeParse({ url, path: `/${path}` });
    if (!data) throw new LinkError('bad_list');
    return data;
  });
}

/** The URL of each path in the store. Nothing if two would share one, or one has no path that a memory can have. */
export function placeDocuments(documents: WebDocument[], folder: string): Map<string, string> | undefined {
  const placed = new Map(documents.map(({ url, path }) => [folder + (path?.slice(1) ?? pathOf(new URL(url))), url]));
  const areValid = [...placed.keys()].every((path) => MemoryPath.safeParse(path).success);
  return areValid && placed.size === documents.length ? placed : undefined;
}

/** With no query, which may hold a signature and change with each new one. */
function pathOf({ hostname, pathname }: URL): string {
  const segments = pathname
    .split('/')
    .filter(Boolean)
    .map((segment) => segment.replace(/%20/g, ' '));
  const name = pathname.endsWith('/') ? 'index' : (segments.pop() ?? 'index');
  return [
    hostname,
    ...segments,
    /\.(?!html?$)\w{1,8}$/i.test(name) ? name : `${name.replace(/\.html?$/i, '')}.md`,
  ].join('/');
}
