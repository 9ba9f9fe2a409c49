import { ID_PREFIXES, type SessionEvent } from '#libs/contract';
import { AppError, type Row } from '#libs/platform';

export type StoredEvent = Omit<Row.SessionEvent, 'tenantId' | 'bytes'>;

export interface EventDraft {
  type: string;
  key?: string | null;
  processedAt?: Date;
  fields: Record<string, unknown>;
}

const idPrefix = (sessionId: string): string => `${sessionId.replace(ID_PREFIXES.session, 'sevt')}_`;

/** An event's id spells its place in the log, so it needs neither a column nor an index. */
export function eventId(sessionId: string, seq: number): string {
  return `${idPrefix(sessionId)}${seq}`;
}

/** Reads a place in the log, given as an event's id or as its `seq`. */
export function seqOf(session: { id: string; eventCount: number }, cursor: string): number {
  const digits = cursor.replace(idPrefix(session.id), '');
  if (/^\d+$/.test(digits) && Number(digits) <= session.eventCount) return Number(digits);
  throw new AppError('invalid_request', { message: 'The event to continue after is not one of this session.' });
}

export function toEventResource(event: StoredEvent): SessionEvent {
  const envelope = {
    id: eventId(event.sessionId, event.seq),
    type: event.type,
    seq: event.seq,
    key: event.key,
    processed_at: event.processedAt.toISOString(),
    received_at: event.receivedAt.toISOString(),
  };
  // The envelope comes first for the reader, and last so that no field of the client's can replace it.
  return { ...envelope, ...(JSON.parse(event.payload) as object), ...envelope };
}
