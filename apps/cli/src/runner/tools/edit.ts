import type { z } from 'zod';
import { plural, type RUNNER_TOOLS } from '#libs/contract';
import { encodeLike } from '#libs/sync-engine';
import { lineEndOf, withNewlines } from './line-ends.js';
import { readText, replaceFile } from './text-file.js';

type Input = z.infer<typeof RUNNER_TOOLS.edit.input>;

const MOST_CHARACTERS_AFTER = 32 * 2 ** 20;

/**
 * The text around each occurrence of `sought`. A model writes \n for any line end, so that matches them all, and the
 * pieces keep the line ends that they had.
 */
function splitAround(text: string, sought: string): string[] {
  if (sought.includes('\r')) return text.split(sought);
  let offset = 0;
  const take = (length: number): string => {
    const start = offset;
    for (let taken = 0; taken < length; taken++) offset += text.startsWith('\r\n', offset) ? 2 : 1;
    return text.slice(start, offset);
  };
  const pieces = withNewlines(text).split(sought);
  return pieces.map((piece, index) => {
    if (index > 0) take(sought.length);
    return take(piece.length);
  });
}

/** New lines end as the file's first does, unless the edit itself is about line ends. */
function replacementIn(text: string, { old_string: sought, new_string: replacement }: Input): string {
  const lineEnd = lineEndOf(text);
  return lineEnd === '\n' || sought.includes('\r') ? replacement : replacement.replace(/\r?\n/g, lineEnd);
}

export async function edit(path: string, input: Input): Promise<string> {
  if (input.old_string === '') throw new Error('old_string is empty. To create a file, use write.');
  const file = await readText(path);
  const pieces = splitAround(file.text, input.old_string);
  const count = pieces.length - 1;
  if (count === 0) throw new Error(`old_string does not occur in ${path}.`);
  if (count > 1 && !input.replace_all)
    throw new Error(
      `old_string occurs ${count} times in ${path}. Give more of the text around it, or set replace_all.`,
    );
  if (count * input.new_string.length > MOST_CHARACTERS_AFTER) throw new Error('That would make the file too large.');
  await replaceFile(path, encodeLike(file, pieces.join(replacementIn(file.text, input))));
  return `Made ${plural(count, 'replacement')} in ${path}.`;
}
