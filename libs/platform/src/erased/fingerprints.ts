// Recognises strings that it does not know. A rolling hash of their first characters and another of the whole pick
// candidates in one pass over a text, and a salted hash confirms each.
import { createHmac, randomBytes } from 'node:crypto';
import { ERASED, LIMITS } from '#libs/contract';

export interface Fingerprint {
  length: number;
  /** 16 bits each. */
  head: number;
  whole: number;
  salt: string;
  digest: string;
}

const WINDOW = LIMITS.shortestErasure;
const BASE = 0x9e3779b1;
const DROPPED_BITS = 16;

function powerOf(length: number): number {
  let power = 1;
  for (let step = 0; step < length; step++) power = Math.imul(power, BASE);
  return power;
}

const WINDOW_POWER = powerOf(WINDOW);

/** The hash of each of the text's beginnings, from which that of any part follows in constant time. */
function prefixHashes(text: string): Int32Array {
  const hashes = new Int32Array(text.length + 1);
  for (let at = 0, hash = 0; at < text.length; at++)
    hashes[at + 1] = hash = Math.imul(hash + text.charCodeAt(at), BASE);
  return hashes;
}

const bitsOf = (hashes: Int32Array, start: number, length: number, power: number): number =>
  ((hashes[start + length] ?? 0) - Math.imul(hashes[start] ?? 0, power)) >>> DROPPED_BITS;

const digestOf = (salt: string, text: string): string => createHmac('sha256', salt).update(text).digest('base64url');

export function fingerprintOf(text: string): Fingerprint {
  const [{ length }, hashes, salt] = [text, prefixHashes(text), randomBytes(16).toString('base64url')];
  const [head, whole] = [bitsOf(hashes, 0, WINDOW, WINDOW_POWER), bitsOf(hashes, 0, length, powerOf(length))];
  return { length, head, whole, salt, digest: digestOf(salt, text) };
}

export const isFingerprintOf = ({ salt, digest }: Fingerprint, text: string): boolean =>
  digestOf(salt, text) === digest;

/** Gives a function that puts the mark in the place of each string that has one of the fingerprints. */
export function replacerOf(fingerprints: Fingerprint[]): (text: string) => string {
  const longestFirst = fingerprints
    .map((fingerprint) => ({ ...fingerprint, power: powerOf(fingerprint.length) }))
    .sort((a, b) => b.length - a.length);
  const byHead = new Map<number, typeof longestFirst>();
  for (const each of longestFirst) byHead.set(each.head, [...(byHead.get(each.head) ?? []), each]);
  const isHead = new Uint8Array(2 ** (32 - DROPPED_BITS));
  for (const head of byHead.keys()) isHead[head] = 1;

  const matchAt = (text: string, hashes: Int32Array, at: number, head: number): Fingerprint | undefined =>
    byHead
      .get(head)
      ?.find(
        (candidate) =>
          at + candidate.length <= text.length &&
          bitsOf(hashes, at, candidate.length, candidate.power) === candidate.whole &&
          isFingerprintOf(candidate, text.slice(at, at + candidate.length)),
      );

  return (text) => {
    if (text.length < WINDOW) return text;
    const hashes = prefixHashes(text);
    let [replaced, copiedUpTo] = ['', 0];
    for (let at = 0; at + WINDOW <= text.length; at++) {
      const head = bitsOf(hashes, at, WINDOW, WINDOW_POWER);
      const match = isHead[head] ? matchAt(text, hashes, at, head) : undefined;
      if (!match) continue;
      replaced += text.slice(copiedUpTo, at) + ERASED;
      copiedUpTo = at + match.length;
      at = copiedUpTo - 1;
    }
    return replaced + text.slice(copiedUpTo);
  };
}
