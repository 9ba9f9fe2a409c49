// A descriptor's file: reading it, refusing it by line, and writing it.
import { writeFile } from 'node:fs/promises';
import { hasCode, messageOf } from '#libs/client';
import { plural } from '#libs/contract';
import { describeProblem, MOST_FILE_BYTES, readDescriptor, type Problem, type Reading } from '#libs/descriptor';
import { readInput } from '../input.js';
import { printJson, warn, type JsonOption } from '../output.js';

export interface FileOptions extends JsonOption {
  encoding?: string;
}

export const labelOf = (file: string): string => (file === '-' ? '<stdin>' : file);

export function refuseFile(file: string, problems: Problem[], options: JsonOption): never {
  const message = `${labelOf(file)} has ${plural(problems.length, 'error')}.`;
  warn(problems.map((problem) => describeProblem(labelOf(file), problem)).join('\n'));
  if (options.json) printJson({ error: { code: 'invalid_descriptor', message, problems } });
  throw new Error(message);
}

export async function loadFile(file: string, options: FileOptions): Promise<Reading> {
  const limit = `${MOST_FILE_BYTES} bytes for a descriptor's file`;
  const text = await readInput(file, { encoding: options.encoding, limit, mostBytes: MOST_FILE_BYTES }).catch(
    (error: unknown) => {
      if (!(error instanceof Error && hasCode(error.cause, 'ENOENT'))) throw error;
      throw new Error(`There is no file "${file}". \`carryover workspace init\` writes one.`);
    },
  );
  const reading = readDescriptor(text);
  return 'problems' in reading ? refuseFile(file, reading.problems, options) : reading;
}

export async function saveFile(file: string, text: string, { force }: { force?: boolean }): Promise<void> {
  try {
    await writeFile(file, text, { flag: force ? 'w' : 'wx' });
  } catch (cause) {
    if (hasCode(cause, 'EEXIST')) throw new Error(`${file} exists already. To replace it, add --force.`, { cause });
    const reason = hasCode(cause, 'ENOENT') ? 'its folder does not exist.' : messageOf(cause);
    throw new Error(`Cannot write ${file}: ${reason}`, { cause });
  }
}
