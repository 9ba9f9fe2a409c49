import type { Moment, Recorder } from '#libs/contract';
import { formatReply, pidOf } from '../plugin-calls.js';
import { stringOf } from '../values.js';
import { eventsOf, typedText } from './transcript.js';

const MOMENTS = new Map<unknown, Moment>([
  ['session_start', 'start'],
  ['before_agent_start', 'prompt'],
  ['tool_result', 'progress'],
  ['session_compact', 'progress'],
  ['agent_end', 'turn_end'],
  ['session_shutdown', 'end'],
]);

export const piRecorder: Recorder = {
  harness: 'pi',

  readHook(payload) {
    const externalId = stringOf(payload.id);
    if (!externalId || !payload.type) throw new Error('The payload needs an id and a type.');
    const moment = MOMENTS.get(payload.type);
    if (!moment) return undefined;
    const prompt = stringOf(payload.prompt);
    return {
      moment,
      externalId,
      cwd: stringOf(payload.cwd),
      transcript: stringOf(payload.file),
      text: prompt && typedText(prompt),
      pid: pidOf(payload),
    };
  },

  formatReply,
  subagentTranscripts: () => [],
  eventsOf,
};
