// Which session `carryover resume` means. At a terminal, the person chooses among several.
import { createInterface } from 'node:readline';
import type { ApiClient } from '#libs/client';
import type { Session } from '#libs/contract';
import { describeChoices, findMeant, getMeant, listRecent } from '../chat/find.js';
import { NotFoundError } from '../failures.js';
import { warn } from '../output.js';

const CHOICES_SHOWN = 10;

async function pick(sessions: Session[]): Promise<Session> {
  const shown = sessions.slice(0, CHOICES_SHOWN);
  const rows = describeChoices(shown).split('\n');
  warn(rows.map((row, number) => `${String(number || '').padStart(2)}  ${row}`).join('\n'));
  if (sessions.length > shown.length) warn('    … and more. Give a piece of a title to see others.');
  const ask = (): boolean => process.stderr.write(`Which one? [1-${shown.length}, or Enter for none] `);
  const lines = createInterface({ input: process.stdin });
  try {
    ask();
    for await (const line of lines) {
      if (line.trim() === '') break;
      const chosen = shown[Number(line) - 1];
      if (chosen) return chosen;
      ask();
    }
  } finally {
    lines.close();
  }
  throw new Error('No session was chosen.');
}

export async function choose(api: ApiClient, query: string | undefined): Promise<Session> {
  const canAsk = process.stdin.isTTY && process.stderr.isTTY;
  if (query !== undefined) {
    if (!canAsk) return getMeant(api, query);
    const matches = await findMeant(api, query);
    return matches.length === 1 ? matches[0] : pick(matches);
  }
  const recent = await listRecent(api, 'mine');
  if (recent.length === 0) throw new NotFoundError('There is no session to resume yet. See `carryover import`.');
  if (canAsk) return pick(recent);
  throw new Error(`Name a session by its id:\n${describeChoices(recent.slice(0, CHOICES_SHOWN))}`);
}
