// A file is a tree, and its session is the branch that ends in the last entry.
import type { NumberedRecord } from '../archive.js';
import type { Fields } from '../values.js';

const isAside = (entry: Fields): boolean => entry.sidecar === true || entry.type === 'trace_span';
const isHeader = ({ type }: Fields): boolean => type === 'session';
/** Tools are often recorded off the branch. */
const isOfTool = ({ type }: Fields): boolean => typeof type === 'string' && type.startsWith('tool_');

interface Survey {
  /** The lines of the branch. */
  branch: Set<number>;
  /** The ids of the calls that were made, and not only intended. */
  called: Set<unknown>;
}

function survey(records: Iterable<NumberedRecord>): Survey {
  const lines = new Map<unknown, number>();
  const parents = new Map<number, number | undefined>();
  const called = new Set<unknown>();
  let tip: number | undefined;
  for (const { record, line } of records) {
    if (isHeader(record)) continue;
    // A parent always comes first, which rules out loops. One that is lost must not take all before it along.
    const isRoot = record.parent_id === null && record.type !== 'leaf';
    parents.set(line, isRoot ? undefined : (lines.get(record.parent_id) ?? tip));
    if (typeof record.id === 'string') lines.set(record.id, line);
    if (record.type === 'tool_call') called.add(record.tool_call_id);
    if (!isAside(record)) tip = line;
  }
  const branch = new Set<number>();
  for (let line = tip; line !== undefined; line = parents.get(line)) branch.add(line);
  return { branch, called };
}

/** The header, the branch and every tool's entries, in the order of the file. It reads the file twice. */
export function* currentEntries(records: () => Iterable<NumberedRecord>): Generator<NumberedRecord> {
  const { branch, called } = survey(records());
  for (const numbered of records()) {
    const { record, line } = numbered;
    if (record.type === 'tool_intent' && called.has(record.tool_call_id)) continue;
    if (isHeader(record) || isOfTool(record) || branch.has(line)) yield numbered;
  }
}
