import { describeAge } from '#libs/contract';

export function secondsSince(time: string): number {
  return Math.max(0, Math.floor((Date.now() - Date.parse(time)) / 1000));
}

/** As in `3 hours ago`, for a time in RFC 3339. */
export function age(time: string): string {
  return describeAge(secondsSince(time));
}

/** As in `2030-01-31 09:00`, in this machine's time zone. */
export function localTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace('T', ' ');
}

const SIZE_UNITS = Object.entries({ TB: 1e12, GB: 1e9, MB: 1e6, kB: 1e3 });

export function size(bytes: number): string {
  const unit = SIZE_UNITS.find(([, each]) => bytes >= each);
  return unit ? `${(bytes / unit[1]).toFixed(1)} ${unit[0]}` : `${bytes} B`;
}
