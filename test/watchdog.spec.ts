import { afterEach, expect, it, jest } from '@jest/globals';
import pg from 'pg';
import { Watchdog } from '../libs/platform/src/database/watchdog.js';

afterEach(() => jest.useRealTimers());

it('cuts a connection in use that is silent for longer than any statement may take, and spares an idle one', async () => {
  const url = process.env.TEST_POSTGRES_URL!;
  const [silent, idle] = [new pg.Client(url), new pg.Client(url)];
  for (const client of [silent, idle]) await client.on('error', () => undefined).connect();
  jest.useFakeTimers({ doNotFake: ['nextTick', 'queueMicrotask'] });
  // As if other connections were being answered all the while.
  const watched = { isWaiting: () => false, isInUse: (client) => client === silent, onHung() {}, onAnswering() {} };
  const watchdog = new Watchdog(url, watched);
  for (const client of [silent, idle]) watchdog.watch(client);

  jest.advanceTimersByTime(40_000);
  await silent.query('SELECT');
  jest.advanceTimersByTime(40_000);
  await silent.query('SELECT');
  jest.advanceTimersByTime(46_000);
  watchdog.stop();

  await expect(silent.query('SELECT')).rejects.toThrow();
  expect((await idle.query('SELECT')).rowCount).toBe(1);
  await idle.end();
});
