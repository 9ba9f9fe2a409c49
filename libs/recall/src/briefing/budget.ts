import { clipText } from '#libs/redaction';

export const SEPARATOR = '\n\n';

/** What a part costs, with the blank line that follows it. Harnesses count bytes or characters; bytes is the safe one. */
export function costOf(part: string): number {
  return Buffer.byteLength(part) + SEPARATOR.length;
}

/** As much of the head and tail as fits. */
export function clipToBytes(text: string, bytes: number): string {
  let clipped = clipText(text, bytes);
  for (let length = bytes; Buffer.byteLength(clipped) > Math.max(bytes, 0); length = Math.floor(length * 0.9)) {
    clipped = clipText(text, length);
  }
  return clipped;
}

/** The first lines that fit, one under the other. */
export function linesWithin(lines: string[], bytes: number): string[] {
  let used = 0;
  return lines.filter((line) => (used += Buffer.byteLength(line) + 1) <= bytes);
}
