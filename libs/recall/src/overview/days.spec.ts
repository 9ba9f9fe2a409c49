import { expect, it } from '@jest/globals';
import { lastDays } from './days.js';

it.each([
  ['UTC', '2026-03-30T00:00Z', { '2026-03-29': '2026-03-29T00:00Z', '2026-03-30': '2026-03-30T00:00Z' }],
  ['Europe/Paris', '2026-03-30T12:07Z', { '2026-03-29': '2026-03-28T23:00Z', '2026-03-30': '2026-03-29T22:00Z' }],
  ['Asia/Katmandu', '2026-03-30T18:20Z', { '2026-03-30': '2026-03-29T18:15Z', '2026-03-31': '2026-03-30T18:15Z' }],
])('starts each day at midnight in %s', (timeZone, now, starts) => {
  const expected = Object.entries(starts).map(([day, at]) => [day, new Date(at)]);

  expect([...lastDays(2, timeZone, new Date(now))]).toEqual(expected);
});
