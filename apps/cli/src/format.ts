import { describeAge } from '#libs/contract';

export function secondsSince(time: string): number {
  return Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 1000));
}

/** As in `3 hours ago`, for a time in RFC 3339. */
export function age(time: string): string {
  return describeAge(secondsSince(time));
}

export function size(bytes: number): string {
  return bytes < 1000 ? `${bytes} B` : `${(bytes / 1000).toFixed(1)} kB`;
}
