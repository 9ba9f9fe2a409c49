// A workspace's capture rules. The client applies them before it spools, and the server again before it stores.
import { matchesRemote } from './remotes.js';

export interface CaptureRules {
  /** Null for every remote. */
  remotes: readonly string[] | null;
  exclude: readonly string[];
  without_remote: boolean;
  tool_output: boolean;
}

/** `remote` is normalised, and null for a folder that has none. */
export function mayCapture(rules: CaptureRules, remote: string | null): boolean {
  if (remote === null) return rules.without_remote;
  const matches = (pattern: string): boolean => matchesRemote(pattern, remote);
  return (rules.remotes?.some(matches) ?? true) && !rules.exclude.some(matches);
}

const KEPT_OF_A_RESULT = /^(type|key|id|external_id|processed_at|subagent_id|is_error|(\w+_)?tool_use_id)$/;

/** A tool's result keeps only which call it answers and whether it failed. Any other field could hold its output. */
export function withoutToolOutput<Event extends object>(event: Event): Event {
  if (!('type' in event) || typeof event.type !== 'string' || !event.type.endsWith('tool_result')) return event;
  const kept = Object.entries(event).filter(([field]) => KEPT_OF_A_RESULT.test(field));
  return { ...Object.fromEntries(kept), content: [], output_withheld: true } as Event;
}
