import type { Moment, Recorder } from '#libs/contract';
import { formatReply, pidOf } from '../plugin-calls.js';
import { fieldsOf, itemsOf, stringOf } from '../values.js';
import { eventsOf, originOf } from './messages.js';

const MOMENTS: Moment[] = ['start', 'prompt', 'progress', 'turn_end', 'end'];

export const opencodeRecorder: Recorder = {
  harness: 'opencode',

  readHook(payload) {
    const { id, directory } = fieldsOf(payload.info);
    const externalId = stringOf(id);
    const moment = MOMENTS.find((known) => known === payload.moment);
    if (!externalId || !moment) throw new Error('The payload needs an info.id and a moment.');
    const events = itemsOf(payload.messages).flatMap((message) => eventsOf(fieldsOf(message), payload));
    return {
      moment,
      externalId,
      cwd: stringOf(directory),
      pid: pidOf(payload),
      events: moment === 'start' ? originOf(payload) : events,
    };
  },

  formatReply,

  // Its plugin brings the events, and there is no transcript to read.
  subagentTranscripts: () => [],
  eventsOf: () => [],
};
