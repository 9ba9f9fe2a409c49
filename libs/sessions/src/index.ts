export { CALL_REFERENCES, EventLog } from './event-log.js';
export {
  eventId,
  maskDraft,
  previewId,
  seqIn,
  inEnvelope,
  toEventResource,
  type EventDraft,
  type PreviewType,
  type StoredEvent,
} from './event.js';
export {
  decideHosted,
  type Closure,
  type HostedCommand,
  type HostedEffect,
  type Refusal,
  type StepReport,
} from './hosted/hosted.machine.js';
export { patchFacts, type Facts, type Hosting } from './hosted/hosting.js';
export { Previews, type Piece } from './hosted/previews.js';
export { isStepOf, mayBeRunning, NEW_RUN, type Fault, type OpenCall, type Run } from './hosted/run.js';
export { IndexRequests } from './index-requests.js';
export { isPrompt, withFactsOf } from './prompts.js';
export { Resumptions } from './resumptions.js';
export { SessionAccess } from './session-access.js';
export { SessionTransitions, type Transition } from './session-transitions.js';
export { attachedSessionId, isActive, isHosted, lifecycleOf, type HostedSession, type Session } from './session.js';
export { isLive, isReadOnly, type Command } from './session.machine.js';
export { SessionsModule } from './sessions.module.js';
export { inScope, SessionsRepository } from './sessions.repository.js';
export { SessionsService } from './sessions.service.js';
export { titleOf } from './title.js';
