// The format of Claude Code's hooks, which other harnesses have taken over.
import type { HookCall, HookReply, Moment } from '#libs/contract';
import { stringOf, type Fields } from './values.js';

/** What every payload says. Undefined for an event that is not among `moments`. */
export function claudeStyleCall(payload: Fields, moments: Map<string, Moment>): HookCall | undefined {
  const [externalId, event] = [payload.session_id, payload.hook_event_name].map(stringOf);
  if (!externalId || !event) throw new Error('The payload needs a session_id and a hook_event_name.');
  const moment = moments.get(event);
  if (!moment) return undefined;
  return {
    moment: moment === 'start' && payload.source === 'compact' ? 'compacted' : moment,
    externalId,
    cwd: stringOf(payload.cwd),
    transcript: stringOf(payload.transcript_path),
  };
}

export function claudeStyleReply(hookEventName: string, { briefing, notice }: HookReply): string {
  return JSON.stringify({
    systemMessage: notice,
    hookSpecificOutput: briefing ? { hookEventName, additionalContext: briefing } : undefined,
  });
}
