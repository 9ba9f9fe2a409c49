// A vector is kept twice: as a signature, which stock Postgres compares quickly, and as a byte for each dimension, by
// which the nearest are then put in order.
import { createHash } from 'node:crypto';

export const SIGNATURE_BITS = 1024;

const ROUNDS = 2;
const LONGEST = 16_384;
/** Stored signatures depend on these, so they never change. */
const FLIPS = createHash('shake256', { outputLength: LONGEST }).update('signature').digest();

/** The fast Walsh-Hadamard transform, in place. */
function mix(values: Float64Array): void {
  for (let span = 1; span < values.length; span *= 2) {
    for (let block = 0; block < values.length; block += 2 * span) {
      for (let index = block; index < block + span; index++) {
        const one = values[index] ?? 0;
        const other = values[index + span] ?? 0;
        values[index] = one + other;
        values[index + span] = one - other;
      }
    }
  }
}

/**
 * The signs after a fixed random rotation, as a literal of type `bit`. The share of bits in which two signatures
 * differ estimates the angle between their vectors (Charikar, 2002), whatever the model and its dimensions.
 */
export function signatureOf(vector: number[]): string {
  const values = new Float64Array(Math.max(SIGNATURE_BITS, 2 ** Math.ceil(Math.log2(vector.length))));
  values.set(vector);
  for (let round = 0; round < ROUNDS; round++) {
    for (let index = 0; index < values.length; index++)
      if (((FLIPS[index] ?? 0) >> round) & 1) values[index] = -(values[index] ?? 0);
    mix(values);
  }
  return Array.from(values.subarray(0, SIGNATURE_BITS), (value) => (value > 0 ? '1' : '0')).join('');
}

/** It keeps the direction only. */
export function packVector(vector: number[]): Buffer {
  const largest = vector.reduce((most, value) => Math.max(most, Math.abs(value)), 0);
  return Buffer.from(Int8Array.from(vector, (value) => Math.round(127 * (value / largest))).buffer);
}

export function cosineOf(one: Buffer, other: Buffer): number {
  const a = new Int8Array(one.buffer, one.byteOffset, one.length);
  const b = new Int8Array(other.buffer, other.byteOffset, other.length);
  let [ab, aa, bb] = [0, 0, 0];
  for (let index = 0; index < a.length; index++) {
    const x = a[index] ?? 0;
    const y = b[index] ?? 0;
    ab += x * y;
    aa += x * x;
    bb += y * y;
  }
  return ab / Math.sqrt(aa * bb);
}
