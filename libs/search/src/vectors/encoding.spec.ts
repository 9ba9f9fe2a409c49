import { createHash } from 'node:crypto';
import { expect, it } from '@jest/globals';
import { cosineOf, packVector, SIGNATURE_BITS, signatureOf } from './encoding.js';

const noise = (seed: string, length: number) => [
  ...new Int8Array(createHash('shake256', { outputLength: length }).update(seed).digest()),
];
const dot = (a: number[], b: number[]) => a.reduce((sum, value, index) => sum + value * b[index], 0);

it.each([8, 384, 1024, 3072, 16_000])('keeps the angle between vectors of %d dimensions', (length) => {
  for (const spread of [0, 0.3, 1, 10]) {
    // All on one side of nought and far from unit length, where plain signs would tell nothing.
    const one = noise('one', length).map((value) => value + 200);
    const other = noise('other', length).map((value, index) => (one[index] + spread * value) / 1e6);
    const cosine = Math.min(dot(one, other) / Math.sqrt(dot(one, one) * dot(other, other)), 1);
    const [a, b] = [one, other].map(signatureOf);
    const differing = a.split('').filter((bit, index) => bit !== b[index]).length;

    expect(Math.abs((Math.PI * differing) / SIGNATURE_BITS - Math.acos(cosine))).toBeLessThan(0.15);
    expect(cosineOf(packVector(one), packVector(other))).toBeCloseTo(cosine, 2);
  }
});
