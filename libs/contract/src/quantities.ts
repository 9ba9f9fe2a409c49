import { z } from 'zod';

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const UNIT_BYTES: Record<string, number> = { B: 1, KB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12 };

/** As people type one, to milliseconds. */
export const Duration = z
  .string()
  .regex(/^[1-9]\d{0,4}[smhd]$/, 'must be a number and a unit, such as 90s, 10m, 2h or 14d')
  .transform((value) => Number.parseInt(value, 10) * (UNIT_MS[value.slice(-1)] ?? 0));

/** As people type one, to bytes. */
export const Size = z
  .string()
  .toUpperCase()
  .regex(/^[1-9]\d{0,2} ?[KMGT]?B$|^[1-9]\d{3,5} ?[KMG]?B$/, 'must be a number and a unit, such as 500MB or 20GB')
  .transform((value) => Number.parseInt(value, 10) * (UNIT_BYTES[value.replace(/^[\d ]+/, '')] ?? 0));

export function wholeNumber(min: number, max: number) {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number({ error }).int(error).min(min, error).max(max, error);
}

export const RequestRate = wholeNumber(1, 100_000_000);
