import { ID_PREFIXES, type SessionEvent } from '#libs/contract';
import type { Mask, Row } from '#libs/platform';

export type StoredEvent = Omit<Row.SessionEvent, 'tenantId' | 'bytes'>;

export interface EventDraft {
  type: string;
  key?: string | null;
  processedAt?: Date;
  fields: Record<string, unknown>;
}

/** A provider refuses a thought that no longer fits its seal, and is not sent one that has none. */
export function maskDraft(draft: EventDraft, mask: Mask): EventDraft {
  const masked = mask(draft);
  const isBroken = masked !== draft && draft.type === 'agent.thinking';
  return isBroken ? { ...masked, fields: { ...masked.fields, seal: undefined } } : masked;
}

export const idPrefix = (sessionId: string): string => `${sessionId.replace(ID_PREFIXES.session, 'sevt')}_`;

/** An event's id spells its place in the log, so it needs neither a column nor an index. */
export function eventId(sessionId: string, seq: number): string {
  return `${idPrefix(sessionId)}${seq}`;
}

export type PreviewType = 'agent.message' | 'agent.thinking';

/** A preview names its event before that has a place. Such an event is stored with this id as its key. */
export function previewId(sessionId: string, epoch: number, type: PreviewType): string {
  return `${idPrefix(sessionId)}${type === 'agent.message' ? 'm' : 't'}${epoch}`;
}

/** The `seq` that an id spells, if it spells one. A bare `seq` spells itself. */
export function seqIn(sessionId: string, id: string): number | undefined {
  const digits = id.replace(idPrefix(sessionId), '');
  return /^\d{1,9}$/.test(digits) ? Number(digits) : undefined;
}

function idOf({ sessionId, seq, key }: StoredEvent): string {
  const prefix = idPrefix(sessionId);
  return key?.startsWith(prefix) && /^[mt]\d+$/.test(key.slice(prefix.length)) ? key : eventId(sessionId, seq);
}

export const toEventResource = (event: StoredEvent): SessionEvent =>
  inEnvelope(event, JSON.parse(event.payload) as object);

/** For one who has the fields of its payload at hand. */
export function inEnvelope(event: StoredEvent, fields: object): SessionEvent {
  const { type, seq, key, processedAt, receivedAt } = event;
  const [id, received] = [idOf(event), receivedAt.toISOString()];
  const processed = processedAt.getTime() === receivedAt.getTime() ? received : processedAt.toISOString();
  const envelope = { id, type, seq, key, processed_at: processed, received_at: received };
  // The envelope comes first for the reader, and last so that no field of the client's can replace it. Spreading
  // two objects into one is several times slower.
  return Object.assign({ id, type, seq, key, processed_at: processed, received_at: received, ...fields }, envelope);
}

/** A briefing may quote a handoff that is for the session's owner alone. */
export const BRIEFED = { type: 'carryover.briefed', withheld: '{"text":"","handoff_id":null}' };

export function shownTo(memberId: string, { ownerId }: { ownerId: string }, events: StoredEvent[]): SessionEvent[] {
  const isWithheld = ({ type }: StoredEvent): boolean => type === BRIEFED.type && memberId !== ownerId;
  return events.map((event) => toEventResource(isWithheld(event) ? { ...event, payload: BRIEFED.withheld } : event));
}
