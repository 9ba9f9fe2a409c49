// For the unit tests of a harness's adapter.
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach } from '@jest/globals';
import { NewEvent, type NewEventInput, type Recorder, textOf } from '#libs/contract';
import { recordsIn } from '../../libs/harnesses/src/look-up.js';
import { save } from './transcripts.js';

/** A machine whose home folder is new in each test. */
export function useHome() {
  const home = {
    userHome: '',
    env: {} as Record<string, string>,
    /** A list is written as JSON lines. */
    write: (name: string, content: Parameters<typeof save>[1]) => save(join(home.userHome, name), content),
  };
  beforeEach(() => void Object.assign(home, { userHome: mkdtempSync(join(tmpdir(), 'carryover-home-')), env: {} }));
  afterEach(() => rmSync(home.userHome, { recursive: true }));
  return home;
}

export const eventsIn = (recorder: Recorder, path: string) =>
  [...recordsIn(path)].flatMap((record) => recorder.eventsOf(record, path));

/** A line for each event that the server would store: it must be valid, and the first with its key. */
export function gistOf(events: NewEventInput[]) {
  const stored = events.filter(({ key }, index) => !key || events.findIndex((other) => other.key === key) === index);
  return stored.map((raw) => {
    const event = NewEvent.parse(raw);
    return [event.type, event.is_error && 'failed', event.name, textOf(event.content)].filter(Boolean).join(' ');
  });
}

export const CONTINUATION = {
  cwd: '/work/Web Shop',
  title: 'Paint the shed',
  source: { sessionId: 'sesn_1', seq: 7 },
  messages: [
    { role: 'user', text: '/tmp is full' },
    { role: 'assistant', text: 'Emptied it.' },
  ],
};
