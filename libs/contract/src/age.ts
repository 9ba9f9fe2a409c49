const UNITS: [name: string, seconds: number][] = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
];

/** An age as people and agents are told it: "just now", "1 minute ago", "3 days ago". */
export function describeAge(seconds: number): string {
  const [name, length] = UNITS.find((unit) => seconds >= unit[1]) ?? [];
  if (!length) return 'just now';
  const amount = Math.floor(seconds / length);
  return `${amount} ${name}${amount === 1 ? '' : 's'} ago`;
}
