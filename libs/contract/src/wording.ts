import type { WorkspaceRef } from './identity.js';

const UNITS: [name: string, seconds: number][] = [
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
];

/** As in `1 memory` and `2 memories`. */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${count} ${count === 1 ? one : many}`;
}

/** An age as people and agents are told it: "just now", "1 minute ago", "3 days ago". */
export function describeAge(seconds: number): string {
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? `${plural(Math.floor(seconds / unit[1]), unit[0])} ago` : 'just now';
}

/** In the largest unit that loses nothing. */
export function describeDuration(seconds: number): string {
  const [unit, length] = UNITS.find(([, each]) => seconds % each === 0) ?? ['second', 1];
  return plural(seconds / length, unit);
}

/** As lists print an id: without its kind, and long enough to be given back to any command. */
export function shortId(id: string): string {
  return id.slice(id.indexOf('_') + 1).slice(0, 8);
}

/** What names a workspace in a command. The name `default` stands for whichever is the default, which may be another. */
export const workspaceWord = ({ id, name }: WorkspaceRef): string => (name === 'default' ? id : name);
