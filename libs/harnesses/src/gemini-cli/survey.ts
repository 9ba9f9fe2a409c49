// What a message of Gemini CLI's does not say of itself: whether it only repeats another.
import { resolve } from 'node:path';
import { headerOf, recordsIn } from '../look-up.js';
import { remembered } from '../remembered.js';
import { type Fields, fieldsOf, stringOf } from '../values.js';
import { ownerOf, projectOf } from './folders.js';
import { textOf } from './parts.js';

const IMPORTED = /^Imported session from (.+)$/s;

interface Survey {
  subagentId?: string;
  /** `--session-file` makes a fork, whose copies of its parent's messages keep their times. */
  fork?: { parent: string; lastCopyAt: number };
  /** By id, the summaries of compactions. */
  summaries: Set<unknown>;
  /** By id, the messages that were written again under a new one. */
  repeats: Set<unknown>;
  final: false;
}

export const millisOf = (time: unknown): number => Date.parse(stringOf(time) ?? '');

export const isSessionContext = (text: string): boolean => text.startsWith('<session_context>');

function parentNamedBy({ type, content }: Fields, path: string): string | undefined {
  const file = type === 'info' ? IMPORTED.exec(textOf(content))?.[1] : undefined;
  return file && stringOf(headerOf(resolve(ownerOf(projectOf(path)) ?? '/', file)).sessionId);
}

function forkIn(path: string, start: number): Survey['fork'] {
  const [, notice = {}] = recordsIn(path);
  const parent = parentNamedBy(notice, path);
  if (!parent) return undefined;
  let lastCopyAt = 0;
  for (const { timestamp } of recordsIn(path)) {
    if (millisOf(timestamp) < start) lastCopyAt = Math.max(lastCopyAt, millisOf(timestamp));
  }
  return { parent, lastCopyAt };
}

/**
 * To shorten its history, Gemini CLI writes all that it keeps again, with new ids and times, and then a patch that removes
 * the rest. Such a run opens with the session's context, or with a summary just after the file has been reopened.
 */
function repeatsIn(path: string): Pick<Survey, 'summaries' | 'repeats'> {
  const [summaries, repeats] = [new Set<unknown>(), new Set<unknown>()];
  let [isFirst, isReopened, isRepeating] = [true, false, false];
  for (const record of recordsIn(path)) {
    const text = record.type === 'user' ? textOf(record.content) : '';
    const isSummary = isReopened && text.includes('<state_snapshot>');
    isReopened = 'sessionId' in fieldsOf(record.$set);
    // Only a reply that comes fresh from the model is a bare string.
    if (isReopened || '$patch' in record || typeof record.content === 'string') isRepeating = false;
    if (!('id' in record)) continue;
    if (isSummary) summaries.add(record.id);
    else if (isRepeating) repeats.add(record.id);
    isRepeating ||= isSummary || (isSessionContext(text) && !isFirst);
    isFirst = false;
  }
  return { summaries, repeats };
}

export const surveyOf = remembered((path): Survey => {
  const header = headerOf(path);
  const subagentId = header.kind === 'subagent' ? stringOf(header.sessionId) : undefined;
  return { subagentId, fork: forkIn(path, millisOf(header.startTime)), ...repeatsIn(path), final: false };
});
