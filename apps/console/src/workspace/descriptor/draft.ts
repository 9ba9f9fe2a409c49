import type { Diagnostic } from '@codemirror/lint';
import { merge } from 'node-diff3';
import type { Revision } from '#libs/contract';
import { MOST_FILE_BYTES, readDescriptor, toEditableYaml, type Problem, type Reading } from '#libs/descriptor';

export interface Draft {
  text: string;
  /** The revision that its author last saw, which publishing expects to be active still. */
  base: Revision;
}

export const draftOf = (base: Revision): Draft => ({ text: toEditableYaml(base.descriptor), base });

export function read(text: string): Reading | { problems: Problem[] } {
  if (text.length <= MOST_FILE_BYTES) return readDescriptor(text);
  return { problems: [{ line: 1, column: 1, field: null, cause: `is over the limit of ${MOST_FILE_BYTES} bytes` }] };
}

/** With what has been published since brought in. Nothing if that touches the draft's own lines. */
export function mergedWith({ text, base }: Draft, active: Revision): Draft | undefined {
  const { conflict, result } = merge(text, draftOf(base).text, draftOf(active).text, { stringSeparator: '\n' });
  return conflict ? undefined : { text: result.join('\n'), base: active };
}

/** Each underlines from its column to the end of the word there. */
export function diagnosticsOf(text: string, problems: Problem[]): Diagnostic[] {
  const starts = [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
  return problems.map(({ line, column, field, cause }) => {
    const from = Math.min((starts[line - 1] ?? 0) + column - 1, text.length);
    const length = text.slice(from).search(/[\s,}\]]|:\s|$/);
    return { from, to: from + length, severity: 'error', message: field ? `${field}: ${cause}` : cause };
  });
}
