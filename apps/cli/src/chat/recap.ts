// The end of a resumed conversation, shown again.
import type { ApiClient } from '#libs/client';
import { plural, shortId, type LogEvent, type Session } from '#libs/contract';
import { sessionPath } from './start.js';
import type { Screen } from './terminal/screen.js';
import { Transcript } from './transcript.js';

const TURNS = 3;
/** More than the calls of one reply with their confirmations and results, so every call that waits is among them. */
const EVENTS_READ = 400;
const EVENTS_SHOWN = 40;

/** Up to where `session` stood when it was read. What came later is for the feed to show. */
export async function readPast(api: ApiClient, session: Session): Promise<LogEvent[]> {
  const past: LogEvent[] = [];
  let turns = 0;
  for await (const event of api.list<LogEvent>(`${sessionPath(session)}/events`, { order: 'desc', limit: 200 })) {
    if (event.seq > session.event_count || 'subagent_id' in event) continue;
    past.unshift(event);
    if (event.type === 'user.message') turns += 1;
    if (turns === TURNS || past.length === EVENTS_READ) break;
  }
  return past;
}

export function describeContext({ context }: Session): string[] {
  return Object.entries(context).map(([key, value]) => `  ${key}: ${value}`);
}

export async function showRecap(api: ApiClient, screen: Screen, session: Session, past: LogEvent[]): Promise<void> {
  const shown = past.filter(({ type }) => /^(?:user\.|agent\.|session\.error)/.test(type)).slice(-EVENTS_SHOWN);
  const earlier = session.prompt_count - shown.filter(({ type }) => type === 'user.message').length;
  if (earlier > 0)
    screen.line(`… ${plural(earlier, 'earlier prompt')}: carryover sessions show ${shortId(session.id)}`, 'dim');
  const transcript = new Transcript(api, screen);
  for (const event of shown) await transcript.show(event);
  screen.gap();
  const facts = describeContext(session);
  if (facts.length > 0) screen.line(['Context:', ...facts].join('\n'), 'dim');
}
