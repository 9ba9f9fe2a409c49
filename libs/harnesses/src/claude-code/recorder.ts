import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Recorder } from '#libs/contract';
import { claudeStyleCall, claudeStyleReply } from '../claude-style.js';
import { type Fields, stringOf } from '../values.js';
import { eventsOfCopy } from './copies.js';
import { MOMENTS } from './hooks.js';
import { eventsOf, typedText } from './transcript.js';

function textOf(event: string, payload: Fields): string | undefined {
  if (event === 'UserPromptSubmit') return typedText(stringOf(payload.prompt) ?? '');
  return event === 'Stop' ? stringOf(payload.last_assistant_message) : undefined;
}

export const claudeCodeRecorder: Recorder = {
  harness: 'claude-code',

  readHook(payload, env) {
    // Cursor runs Claude Code's hooks as well as its own.
    if ('cursor_version' in payload) return undefined;
    const event = stringOf(payload.hook_event_name) ?? ('prompt' in payload ? 'UserPromptSubmit' : '');
    const call = claudeStyleCall({ ...payload, hook_event_name: event }, MOMENTS);
    if (!call) return undefined;
    // Whatever an agent runs inherits these variables, so they count only if they are about this session.
    const pid = env.CLAUDE_CODE_SESSION_ID === call.externalId ? Number(env.CLAUDE_PID) : Number.NaN;
    return { ...call, text: textOf(event, payload), pid: Number.isInteger(pid) && pid > 0 ? pid : undefined };
  },

  formatReply: (moment, reply) => claudeStyleReply(moment === 'prompt' ? 'UserPromptSubmit' : 'SessionStart', reply),

  subagentTranscripts(transcript) {
    const folder = join(transcript.replace(/\.jsonl$/, ''), 'subagents');
    if (!existsSync(folder)) return [];
    const names = readdirSync(folder, { recursive: true, encoding: 'utf8' });
    return names.filter((name) => /(?:^|[\\/])agent-[^\\/]*\.jsonl$/.test(name)).map((name) => join(folder, name));
  },

  eventsOf: (record, transcript) => eventsOfCopy(record, transcript) ?? eventsOf(record),
};
