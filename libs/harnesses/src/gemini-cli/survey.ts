// What a message of Gemini CLI's does not say of itself: whether it only repeats another.
import { resolve } from 'node:path';
import { headerOf, recordsIn } from '../look-up.js';
import { remembered } from '../remembered.js';
import { type Fields, stringOf } from '../values.js';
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

/**
 * To shorten its history, Gemini CLI writes all that it keeps again, with new ids and times, and then a patch that removes
 * the rest. Such a run opens with a summary or with the session's context.
 */
export const surveyOf = remembered((path): Survey => {
  const header = headerOf(path);
  const subagentId = header.kind === 'subagent' ? stringOf(header.sessionId) : undefined;
  const survey: Survey = { subagentId, summaries: new Set(), repeats: new Set(), final: false };
  let parent: string | undefined;
  let [isFirst, isRepeating] = [true, false];
  for (const record of recordsIn(path)) {
    // Only a reply that comes fresh from the model is a bare string.
    if ('$patch' in record || typeof record.content === 'string') isRepeating = false;
    if (!('id' in record)) continue;
    if (isFirst) parent = parentNamedBy(record, path);
    const at = millisOf(record.timestamp);
    if (parent && at < millisOf(header.startTime)) survey.fork = { parent, lastCopyAt: at };

    const text = record.type === 'user' ? textOf(record.content).trim() : '';
    const isSummary = text.endsWith('</state_snapshot>') || text.includes('<state_snapshot>\n');
    if (isSummary && !isRepeating) survey.summaries.add(record.id);
    else if (isRepeating) survey.repeats.add(record.id);
    isRepeating ||= isSummary || (isSessionContext(text) && !isFirst);
    isFirst = false;
  }
  return survey;
});
