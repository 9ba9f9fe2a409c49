import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { warn } from '../output.js';

/** As git does it, through the shell: the variable may hold arguments. The file's name is never part of a script. */
function runEditor(editor: string, file: string): boolean {
  const { status } =
    process.platform === 'win32'
      ? spawnSync(`${editor} "${file}"`, { stdio: 'inherit', shell: true })
      : spawnSync('/bin/sh', ['-c', `${editor} "$@"`, 'sh', file], { stdio: 'inherit' });
  return status === 0;
}

/** Opens a text in the user's editor, and gives the file to `save`. An edit that is not saved stays on disk. */
export async function edit<Result>(
  text: string,
  save: (file: string) => Promise<Result>,
  howToGoOn: string,
): Promise<Result> {
  const editor = process.env.VISUAL || process.env.EDITOR;
  if (!editor) throw new Error('--edit needs an editor. Set VISUAL or EDITOR, as in EDITOR=nano.');
  const file = join(mkdtempSync(join(tmpdir(), 'carryover-merge-')), 'merge.md');
  const discard = (): void => rmSync(dirname(file), { recursive: true, force: true });
  writeFileSync(file, text);
  warn(`Waiting for your editor to close ${file}`);

  const succeeded = runEditor(editor, file);
  const failure = succeeded ? undefined : new Error(`The editor "${editor}" failed, so nothing was saved.`);
  if (readFileSync(file).equals(Buffer.from(text))) {
    discard();
    throw failure ?? new Error('The text was not changed, so nothing was saved. --merge takes a clean one as it is.');
  }
  try {
    if (failure) throw failure;
    const result = await save(file);
    discard();
    return result;
  } catch (error) {
    if (error instanceof Error) error.message += `\nYour text is kept in ${file}\n${howToGoOn}`;
    throw error;
  }
}
