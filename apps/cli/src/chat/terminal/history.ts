// What was typed in earlier chats, as one JSON object a line. Each chat only appends, so several can share the file.
import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { carryoverHome, makePrivateFolder, parseObject, writePrivate } from '#libs/client';
import { redactText } from '#libs/redaction';

const KEPT = 500;
const LONGEST = 10_000;

const file = (): string => join(carryoverHome(), 'chat-history.jsonl');

/** The line end comes first, so that an entry is never joined to one that was cut off. */
const lineOf = (text: string): string => `\n${JSON.stringify({ text })}`;

/** Newest first. A chat works without its history, so no fault of the file stops one. */
export function readHistory(): string[] {
  try {
    const entries = readFileSync(file(), 'utf8')
      .split('\n')
      .map((line) => parseObject(line)?.text)
      .filter((text) => typeof text === 'string');
    const kept = entries.slice(-KEPT);
    if (entries.length > 2 * KEPT) writePrivate(file(), kept.map(lineOf).join(''));
    return [...new Set(kept.toReversed())];
  } catch {
    return [];
  }
}

export function addToHistory(text: string): void {
  if (text.length > LONGEST) return;
  try {
    makePrivateFolder(carryoverHome());
    appendFileSync(file(), lineOf(redactText(text)), { mode: 0o600 });
  } catch {
    // As above.
  }
}
