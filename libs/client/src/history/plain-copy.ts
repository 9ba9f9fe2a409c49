import { appendFileSync, mkdtempSync } from 'node:fs';
import { basename, join } from 'node:path';
import { readChunk } from '../capture/transcript.js';

/** JSON starts with an ASCII character, so with no byte-order mark UTF-16 shows in its zero half. */
function encodingOf([first, second]: Buffer): string {
  if (first === 0xff || second === 0) return 'utf-16le';
  return first === 0xfe || first === 0 ? 'utf-16be' : 'utf-8';
}

/** The file itself if it is UTF-8 with line feeds, as harnesses write it. Else a copy in `scratch` that is. */
export function plainCopyOf(path: string, scratch: string): string {
  const start = readChunk(path, 0);
  const encoding = encodingOf(start);
  const lacksLineFeeds = start.includes('\r') && !start.includes('\n');
  if (encoding === 'utf-8' && !lacksLineFeeds) return path;

  const copy = join(mkdtempSync(join(scratch, 'copy-')), basename(path));
  const decoder = new TextDecoder(encoding);
  for (let offset = 0, chunk = start; chunk.length > 0; chunk = readChunk(path, (offset += chunk.length))) {
    const text = decoder.decode(chunk, { stream: true });
    appendFileSync(copy, lacksLineFeeds ? text.replaceAll('\r', '\n') : text);
  }
  return copy;
}
