import { Injectable } from '@nestjs/common';
import { EXTENSION_PREFIX, LIMITS, type StreamEvents } from '#libs/contract';
import { AppError, Clock, Notifier, textArray, type Prisma, type Tx } from '#libs/platform';
import { BRIEFED, eventId, idPrefix, maskDraft, seqIn, type EventDraft, type StoredEvent } from './event.js';
import { IndexRequests } from './index-requests.js';

/** Fields by which a result names its call. */
export const CALL_REFERENCES = ['tool_use_id', 'mcp_tool_use_id', 'custom_tool_use_id'];

const NO_FIELDS = '{}';

export interface Appended {
  event: StoredEvent;
  /** What its payload holds, if that was written just now. */
  fields?: EventDraft['fields'];
  /** False if an event with its key was there already. */
  fresh: boolean;
}

export interface LogQuery extends Pick<StreamEvents, 'types[]' | 'include_extensions'> {
  seq: Prisma.IntFilter;
  processedAt?: Prisma.DateTimeFilter;
  order: 'asc' | 'desc';
  limit: number;
  /** By default, as many as a request body may have. */
  bytes?: number;
}

@Injectable()
export class EventLog {
  constructor(
    private readonly clock: Clock,
    private readonly notifier: Notifier,
    private readonly indexing: IndexRequests,
  ) {}

  /** Appends to a session whose lock is held. The result has one entry for each draft, in their order. */
  async append(tx: Tx, sessionId: string, given: EventDraft[]): Promise<Appended[]> {
    const mask = await tx.mask();
    const drafts = given.map((draft) => maskDraft(draft, mask));
    const byKey = await this.findByKeys(tx, sessionId, drafts);
    const newKeys = new Set(drafts.map(({ key }, index) => key ?? index).filter((key) => !byKey.has(key)));
    let seq = await this.reserve(tx, sessionId, newKeys.size);
    const receivedAt = this.clock.now();
    let repeatedBytes = 0;

    const appended = drafts.map(({ type, key = null, processedAt = receivedAt, fields }): Appended => {
      const earlier = byKey.get(key);
      if (earlier) {
        repeatedBytes += earlier.payload.length;
        return { event: repeatedBytes > LIMITS.bodyBytes ? { ...earlier, payload: NO_FIELDS } : earlier, fresh: false };
      }
      const stored = withCallIds(fields, byKey);
      const event = { sessionId, seq: ++seq, type, key, payload: JSON.stringify(stored), processedAt, receivedAt };
      if (key !== null) byKey.set(key, event);
      return { event, fields: stored, fresh: true };
    });
    const fresh = appended.flatMap((entry) => (entry.fresh ? [entry.event] : []));
    if (fresh.length > 0) this.insert(tx, sessionId, fresh, receivedAt);
    return appended;
  }

  /** Records something that Carryover itself did to the session. */
  async note(tx: Tx, sessionId: string, name: string, fields: EventDraft['fields'] = {}): Promise<void> {
    await this.append(tx, sessionId, [{ type: EXTENSION_PREFIX + name, fields }]);
  }

  /** Stops at `limit` events, or sooner where they would outgrow `bytes`. The first is read whatever its size. */
  async read(tx: Tx, sessionId: string, query: LogQuery): Promise<{ events: StoredEvent[]; more: boolean }> {
    const orderBy = { seq: query.order };
    const sizes = await tx.prisma.sessionEvent.findMany({
      select: { seq: true, bytes: true },
      where: { sessionId, seq: query.seq, processedAt: query.processedAt, type: typeFilter(query) },
      orderBy,
      take: query.limit + 1,
    });
    let total = 0;
    const room = Math.max(query.bytes ?? LIMITS.bodyBytes, sizes[0]?.bytes ?? 0);
    const fitting = sizes.slice(0, query.limit).filter(({ bytes }) => (total += bytes) <= room);
    if (fitting.length === 0) return { events: [], more: false };

    const where = { sessionId, seq: { in: fitting.map(({ seq }) => seq) } };
    return { events: await tx.prisma.sessionEvent.findMany({ where, orderBy }), more: sizes.length > fitting.length };
  }

  /** By an id that spells its place, as every call's does. */
  async find(tx: Tx, sessionId: string, id: string): Promise<StoredEvent | undefined> {
    const seq = seqIn(sessionId, id);
    if (seq === undefined || eventId(sessionId, seq) !== id) return undefined;
    return (
      await tx.sql<StoredEvent>`SELECT * FROM session_events WHERE session_id = ${sessionId} AND seq = ${seq}`
    )[0];
  }

  async findByKey(tx: Tx, sessionId: string, key: string): Promise<StoredEvent | undefined> {
    return (
      await tx.sql<StoredEvent>`SELECT * FROM session_events WHERE session_id = ${sessionId} AND key = ${key}`
    )[0];
  }

  /** Reads a place in the log, given as an event's id or as its `seq`. */
  async placeOf(tx: Tx, session: { id: string; eventCount: number }, cursor: string): Promise<number> {
    const seq = seqIn(session.id, cursor) ?? (await this.findByKey(tx, session.id, cursor))?.seq;
    if (seq !== undefined && seq <= session.eventCount) return seq;
    throw new AppError('invalid_request', { message: 'The event to continue after is not one of this session.' });
  }

  /** Every event up to `through`, or those of some types, a page at a time. */
  async *scan(tx: Tx, sessionId: string, through: number, types?: string[]): AsyncGenerator<StoredEvent[]> {
    const filters = { 'types[]': types, include_extensions: true, order: 'asc', limit: 1000 } as const;
    for (let reached = 0, more = true; more;) {
      const page = await this.read(tx, sessionId, { ...filters, seq: { gt: reached, lte: through } });
      yield page.events;
      [reached, more] = [page.events.at(-1)?.seq ?? through, page.more];
    }
  }

  /** Starts an empty log with the first events of another, at the same places. What names an event is renamed with it. */
  async copy(tx: Tx, sourceId: string, sessionId: string, through: number): Promise<void> {
    const [from, to] = [idPrefix(sourceId), idPrefix(sessionId)];
    await this.reserve(tx, sessionId, through);
    await tx.sql`
      INSERT INTO session_events (session_id, seq, type, key, payload, bytes, processed_at, received_at)
      SELECT ${sessionId}, seq, type, replace(key, ${from}, ${to}), replace(payload, ${from}, ${to}), bytes, processed_at, received_at
        FROM session_events WHERE session_id = ${sourceId} AND seq <= ${through}`;
    this.indexing.changed(tx, 'session', sessionId);
  }

  /** For a copy that is someone else's. */
  async withholdBriefings(tx: Tx, sessionId: string): Promise<void> {
    await tx.sql`
      UPDATE session_events SET payload = ${BRIEFED.withheld}, bytes = ${BRIEFED.withheld.length}
       WHERE session_id = ${sessionId} AND type = ${BRIEFED.type}`;
  }

  /** The stored events that these drafts repeat or refer to, with no more payload than a request could have sent. */
  private async findByKeys(tx: Tx, sessionId: string, drafts: EventDraft[]): Promise<Map<unknown, StoredEvent>> {
    const keys = drafts
      .flatMap(({ key, fields }) => [key, ...CALL_REFERENCES.map((name) => fields[name])])
      .filter((key) => typeof key === 'string');
    if (keys.length === 0) return new Map();
    const events = await tx.sql<StoredEvent>`
      SELECT session_id, seq, type, key, processed_at, received_at,
             CASE WHEN sum(bytes) OVER (ORDER BY seq) <= ${LIMITS.bodyBytes} THEN payload ELSE ${NO_FIELDS} END AS payload
        FROM unnest(${[...new Set(keys)]}::text[]) wanted,
             LATERAL (SELECT * FROM session_events WHERE session_id = ${sessionId} AND key = wanted LIMIT 1) e`;
    return new Map(events.map((event) => [event.key, event]));
  }

  /** Returns the last number used so far. Unlike a sequence, the counter rolls back with its events: no gaps. */
  private async reserve(tx: Tx, sessionId: string, count: number): Promise<number> {
    if (count === 0) return 0;
    const [counter] = await tx.sql<{ used: number }>`
      UPDATE sessions SET event_count = event_count + ${count} WHERE id = ${sessionId}
      RETURNING event_count - ${count} AS used`;
    if (!counter) throw new Error('Cannot append to a session that does not exist.');
    return counter.used;
  }

  private insert(tx: Tx, sessionId: string, events: StoredEvent[], receivedAt: Date): void {
    const column = (name: keyof StoredEvent): unknown[] => events.map((event) => event[name]);
    tx.defer`
      INSERT INTO session_events (session_id, received_at, seq, type, key, payload, processed_at, bytes)
      SELECT ${sessionId}, ${receivedAt}, e.*, octet_length(e.payload)
        FROM unnest(${column('seq')}::int[], ${column('type')}::text[], ${column('key')}::text[],
                    ${textArray(events.map(({ payload }) => payload))}::text[], ${column('processedAt')}::timestamptz[])
          AS e (seq, type, key, payload, processed_at)`;
    if (events.some(({ type }) => /^(?:user|agent)\./.test(type))) this.indexing.changed(tx, 'session', sessionId);
    this.notifier.changed(tx, sessionId);
  }
}

/** A client that spools cannot know a call's id, so it names the call by its key. Readers expect the id. */
function withCallIds(fields: EventDraft['fields'], byKey: Map<unknown, StoredEvent>): EventDraft['fields'] {
  return CALL_REFERENCES.reduce((named, name) => {
    const call = byKey.get(fields[name]);
    return call ? { ...named, [name]: eventId(call.sessionId, call.seq) } : named;
  }, fields);
}

function typeFilter(query: LogQuery): Prisma.StringFilter | undefined {
  if (query['types[]']) return { in: query['types[]'] };
  return query.include_extensions ? undefined : { not: { startsWith: EXTENSION_PREFIX } };
}
