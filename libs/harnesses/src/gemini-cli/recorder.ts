import { dirname, join } from 'node:path';
import type { Recorder } from '#libs/contract';
import { claudeStyleCall, claudeStyleReply } from '../claude-style.js';
import { headerOf, pathsIn } from '../look-up.js';
import { type Fields, stringOf } from '../values.js';
import { findTranscript, projectOf } from './folders.js';
import { MOMENTS } from './hooks.js';
import { withoutHookContext } from './parts.js';
import { eventsOf } from './transcript.js';

function textOf({ prompt, prompt_response: reply }: Fields): string | undefined {
  if (reply === undefined) return withoutHookContext(stringOf(prompt) ?? '') || undefined;
  return reply === '[no response text]' ? undefined : stringOf(reply);
}

export const geminiRecorder: Recorder = {
  harness: 'gemini-cli',
  // What a start prints is lost after `/clear`, and under `-p` it makes later resumes drop the prompt.
  briefsAtPrompt: true,

  readHook(payload) {
    const call = claudeStyleCall(payload, MOMENTS);
    if (!call) return undefined;
    const { externalId, transcript: named } = call;
    const transcript =
      named && payload.source === 'resume' ? (findTranscript(projectOf(named), externalId) ?? named) : named;
    // A transcript is never late, and is surer than a hook's copy, which joins all the replies of a turn.
    return { ...call, transcript, text: named ? undefined : textOf(payload) };
  },

  formatReply: (moment, reply) => claudeStyleReply(moment === 'prompt' ? 'BeforeAgent' : 'SessionStart', reply),

  subagentTranscripts(transcript) {
    const id = stringOf(headerOf(transcript).sessionId);
    return id ? pathsIn(join(dirname(transcript), id.replace(/[^\w-]/g, '_')), /\.jsonl$/) : [];
  },

  eventsOf,
};
