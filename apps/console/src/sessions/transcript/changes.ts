// What a call does to a file, from the inputs of the harnesses' editing tools.
import type { StructuredPatchHunk } from 'diff';
import { hunksOf } from '../../content/diff.js';

type Input = Record<string, unknown>;

export interface Change {
  hunks: StructuredPatchHunk[];
  /** Whether the lines' places in the file are known. */
  numbered: boolean;
}

const BEFORE = ['old_string', 'oldString', 'oldText', 'old_str', 'old_text'];
const AFTER = ['new_string', 'newString', 'newText', 'new_str', 'new_text'];
const WHOLE = ['content', 'contents', 'file_text', 'new_source'];
const PATCH = ['unified_diff', 'patchText', 'patch', 'diff', 'input'];
const HUNK_HEAD = /^@@(?: -(\d+)(?:,\d+)? \+(\d+))?/;

const nameIn = (input: Input, names: string[]): string | undefined =>
  names.find((name) => typeof input[name] === 'string');

/** Takes a unified diff, or Codex's own form, whose hunks have no numbers and whose files begin with `***`. */
export function parsePatch(patch: string): Change {
  const hunks: StructuredPatchHunk[] = [];
  for (const line of patch.replace(/\r?\n$/, '').split(/\r?\n/)) {
    const head = HUNK_HEAD.exec(line);
    const file = /^\*\*\* (\w+ (?:File|to): .*)/.exec(line)?.[1];
    if (head || file) {
      const [oldStart, newStart] = [Number(head?.[1] ?? 0), Number(head?.[2] ?? 0)];
      hunks.push({ oldStart, newStart, oldLines: 0, newLines: 0, lines: file ? [` ${file}`] : [] });
    } else if (!line.startsWith('***')) hunks.at(-1)?.lines.push(line);
  }
  return { hunks, numbered: hunks.every(({ oldStart, newStart }) => oldStart + newStart > 0) };
}

/** `from` names the fields that the change shows. A field that it does not is still to be shown. */
export function changeOf(input: Input, isEdit: boolean): (Change & { from: string[] }) | undefined {
  const text = (name: string): string => input[name] as string;
  const [before, after, whole, patch] = [BEFORE, AFTER, WHOLE, PATCH].map((names) => nameIn(input, names));
  if (before && after) return { hunks: hunksOf(text(before), text(after)), numbered: false, from: [before, after] };
  if (patch && /^(@@|\*\*\* Begin Patch)/m.test(text(patch))) return { ...parsePatch(text(patch)), from: [patch] };
  if (!isEdit) return undefined;
  if (whole) {
    const hunks = input.type === 'delete' ? hunksOf(text(whole), '') : hunksOf('', text(whole));
    return { hunks, numbered: true, from: [whole] };
  }
  if (!Array.isArray(input.edits)) return undefined;
  const hunks = input.edits.flatMap((edit) => changeOf(Object(edit) as Input, false)?.hunks ?? []);
  return { hunks, numbered: false, from: ['edits'] };
}
