import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const DRAFT = '.tmp';

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException | undefined)?.code ?? '');
}

function unlessMissing<Value>(action: () => Value): Value | undefined {
  try {
    return action();
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw error;
  }
}

export function readIfExists(path: string): string | undefined {
  return unlessMissing(() => readFileSync(path, 'utf8'));
}

/** Undefined unless the text is a JSON object. The parser's error is not passed on, because it quotes the text. */
export function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text.trimStart()); // A byte-order mark counts as space.
    return typeof value === 'object' && value && !Array.isArray(value) ? (value as Record<string, unknown>) : undefined;
  } catch {
    return undefined;
  }
}

/** One of our own files. Undefined if it is missing or damaged. */
export function readJson<Value>(path: string): Value | undefined {
  const text = readIfExists(path);
  return text === undefined ? undefined : (parseObject(text) as Value | undefined);
}

/** Sorted, without files that are still being written. */
export function namesIn(folder: string): string[] {
  return (unlessMissing(() => readdirSync(folder)) ?? []).filter((name) => !name.endsWith(DRAFT)).sort();
}

export function sizeOf(path: string | undefined): number | undefined {
  const stats = path === undefined ? undefined : unlessMissing(() => statSync(path));
  return stats?.isFile() ? stats.size : undefined;
}

export function modifiedAt(path: string | undefined): number | undefined {
  return path === undefined ? undefined : unlessMissing(() => statSync(path).mtimeMs);
}

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Only its owner can read the file, and a reader sees all of it or none. With `flush`, it survives a power cut. */
export function writePrivate(path: string, text: string, { flush = false } = {}): void {
  makePrivateFolder(dirname(path));
  const draft = `${path}.${process.pid}${DRAFT}`;
  writeFileSync(draft, text, { mode: 0o600, flush });
  renameSync(draft, path);
}
