import type { HookReply } from '#libs/contract';

/** What a hook prints for Claude Code, and for the harnesses that have taken over its format. */
export function claudeStyleReply(hookEventName: string, { briefing, notice }: HookReply): string {
  return JSON.stringify({
    systemMessage: notice,
    hookSpecificOutput: briefing ? { hookEventName, additionalContext: briefing } : undefined,
  });
}
