export { CALL_REFERENCES, EventLog } from './event-log.js';
export { eventId, toEventResource, type EventDraft } from './event.js';
export { SessionTransitions, type Transition } from './session-transitions.js';
export { attachedSessionId, isActive, lifecycleOf, type Session } from './session.js';
export { isLive, isReadOnly, type Command } from './session.machine.js';
export { SessionsModule } from './sessions.module.js';
export { SessionsRepository } from './sessions.repository.js';
export { SessionsService } from './sessions.service.js';
export { titleOf } from './title.js';
