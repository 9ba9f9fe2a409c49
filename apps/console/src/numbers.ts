export const DAY_MS = 86_400_000;

/** In RFC 3339. A negative count is in the past. */
export const daysFromNow = (days: number): string => new Date(Date.now() + days * DAY_MS).toISOString();

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
