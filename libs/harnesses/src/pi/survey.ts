// What an entry of pi's does not say of itself.
import { basename } from 'node:path';
import { headerOf, recordsIn } from '../look-up.js';
import { remembered } from '../remembered.js';
import { timeIn, type Fields, fieldsOf, stringOf } from '../values.js';

interface Survey {
  /** A fork starts with copies of its parent's entries, which keep their times. */
  fork?: { parent: string; lastCopyAt: number };
  /** By the id of a tool's result, that of the reply which called the tool. */
  callers: Map<unknown, string | undefined>;
  final: false;
}

function parentOf({ parentSession }: Fields): string | undefined {
  const path = stringOf(parentSession);
  return path && (/_([^_]+)\.jsonl$/.exec(basename(path))?.[1] ?? stringOf(headerOf(path).id));
}

export const surveyOf = remembered((path): Survey => {
  const header = headerOf(path);
  const parent = parentOf(header);
  const survey: Survey = { callers: new Map(), final: false };
  let reply: string | undefined;
  for (const entry of recordsIn(path)) {
    const { role } = fieldsOf(entry.message);
    if (role === 'assistant') reply = stringOf(entry.id);
    if (role === 'toolResult') survey.callers.set(entry.id, reply);
    if (parent && role && timeIn(entry) < timeIn(header)) survey.fork = { parent, lastCopyAt: timeIn(entry) };
    else if (survey.fork && timeIn(entry) < timeIn(header)) survey.fork.lastCopyAt = timeIn(entry);
  }
  return survey;
});
