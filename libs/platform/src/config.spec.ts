import { expect, it } from '@jest/globals';
import { loadConfig } from './config.js';

const DATABASE_URL = 'postgres://carryover@/carryover?host=/run/postgresql';

it('listens on loopback unless the server has a public address, and takes an empty variable as unset', () => {
  expect(loadConfig({ DATABASE_URL, REDIS_URL: '' })).toMatchObject({
    host: '127.0.0.1',
    port: 7420,
    redisUrl: undefined,
  });
  expect(loadConfig({ DATABASE_URL, CARRYOVER_PUBLIC_URL: 'https://agents.example/' })).toMatchObject({
    host: '0.0.0.0',
    publicUrl: 'https://agents.example',
  });
});

it.each([
  ['https://collector.example:4318', 'http'],
  ['127.0.0.1:4318', 'bad_endpoint'],
  ['collector:4318', 'bad_endpoint'],
])('takes %s as an endpoint for traces only if it is a web address', (endpoint, traces) => {
  expect(loadConfig({ DATABASE_URL, OTEL_EXPORTER_OTLP_ENDPOINT: endpoint }).traces).toBe(traces);
});

it('reads durations', () => {
  expect(loadConfig({ DATABASE_URL, CARRYOVER_QUIET_PERIOD: '90s' })).toMatchObject({
    quietPeriodMs: 90_000,
    closeQuietAfterMs: 7_200_000,
    handoffTtlMs: 1_209_600_000,
  });
});

it('names every variable that is wrong, and none of their values', () => {
  const load = () =>
    loadConfig({ DATABASE_URL: 'mysql://u:hunter2@db', CARRYOVER_PORT: 'eighty', CARRYOVER_HANDOFF_TTL: '14' });

  expect(load).toThrow(/^DATABASE_URL: .*\nCARRYOVER_PORT: .*\nCARRYOVER_HANDOFF_TTL: must be a number and a unit/);
  expect(load).not.toThrow(/hunter2|eighty/);
});

it('refuses to close sessions sooner than they count as quiet', () => {
  expect(() => loadConfig({ DATABASE_URL, CARRYOVER_QUIET_PERIOD: '3h' })).toThrow(
    'CARRYOVER_CLOSE_QUIET_AFTER: must not be shorter',
  );
});
