import type { ServerResponse } from 'node:http';
import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { AccessWatch, type Actor } from '#libs/auth';
import type { StreamEvents } from '#libs/contract';
import { Clock, Database, Notifier, notFound, type Tx } from '#libs/platform';
import { EventLog } from './event-log.js';
import { eventId, shownTo, type StoredEvent } from './event.js';
import { PreviewReader, previewsOf, type Piece } from './hosted/previews.js';
import { IdleStreams, type Follower } from './idle-streams.js';
import { Lanes } from './lanes.js';
import { SessionAccess } from './session-access.js';
import { lifecycleOf, type Session } from './session.js';
import { isReadOnly } from './session.machine.js';
import { SessionsRepository } from './sessions.repository.js';
import { SseWriter } from './sse.js';

/** A reader that has stopped reading keeps one page in memory. */
const PAGE = { limit: 200, bytes: 256 * 1024 };
/** Keeps proxies from closing an idle stream, and makes up for a lost hint. */
const PING_MS = 15_000;
/** Of one tenant. A hint can wake thousands of streams, which must not stand before every request in the pool's queue. */
const READS_AT_ONCE = 4;

interface Stream extends Follower {
  query: StreamEvents;
  writer: SseWriter;
  previews?: PreviewReader;
}

interface StreamPage {
  session: Session;
  events: StoredEvent[];
  more: boolean;
  pieces: Piece[];
}

type Progress = 'more' | 'caught_up' | 'over';

/** Follows a session's log. What is sent always comes from the table, and no connection is held in between. */
@Injectable()
export class EventStreams implements OnModuleDestroy {
  private readonly open = new Set<AbortController>();
  private readonly reads = new Lanes(READS_AT_ONCE);

  constructor(
    private readonly db: Database,
    private readonly callers: AccessWatch,
    private readonly access: SessionAccess,
    private readonly sessions: SessionsRepository,
    private readonly log: EventLog,
    private readonly notifier: Notifier,
    private readonly idle: IdleStreams,
    private readonly clock: Clock,
  ) {}

  /** Readers resume on another process. */
  onModuleDestroy(): void {
    for (const stream of this.open) stream.abort();
  }

  async serve(actor: Actor, sessionId: string, query: StreamEvents, response: ServerResponse): Promise<void> {
    const closing = new AbortController();
    // A reader that left while its key was being checked has already fired the event below.
    if (response.closed) return;
    response.once('close', () => closing.abort());
    const start = await this.db.inTenant(actor.tenantId, async (tx) => {
      const { session, isAudited } = await this.access.read(tx, actor, sessionId, 'stream');
      return {
        isAudited,
        cursor: query.after === undefined ? session.eventCount : await this.log.placeOf(tx, session, query.after),
      };
    });
    const previews = query['event_deltas[]'] && new PreviewReader(query['event_deltas[]']);

    this.open.add(closing);
    const stopWatching = this.callers.watch(actor, () => {
      closing.abort();
      // A reader that has stopped reading would keep an ended response open.
      if (response.writableLength > 0) response.destroy();
    });
    try {
      const writer = new SseWriter(response, closing.signal);
      await this.follow({ ...start, actor, sessionId, query, writer, previews }, closing.signal);
    } finally {
      stopWatching();
      this.open.delete(closing);
      response.end();
    }
  }

  private async follow(stream: Stream, closed: AbortSignal): Promise<void> {
    const subjects = stream.previews ? [stream.sessionId, previewsOf(stream.sessionId)] : stream.sessionId;
    for (let isIdle = false; !closed.aborted;) {
      // Watching starts before the read, or a change between the two would go unnoticed.
      const watch = this.notifier.watch(stream.actor.tenantId, subjects, closed);
      try {
        const status: Progress = isIdle ? 'caught_up' : await this.sendPage(stream);
        if (status === 'over') return;
        if (status === 'more') continue;
        const hinted = watch.changedWithin(PING_MS);
        const missed: Promise<boolean> = isIdle ? this.idle.hasNews(stream).then((has) => has || hinted) : hinted;
        isIdle = !(await Promise.race([hinted, missed]));
        if (isIdle) await stream.writer.ping();
      } finally {
        watch.stop();
      }
    }
  }

  private async sendPage(stream: Stream): Promise<Progress> {
    const { actor, sessionId, cursor, writer, previews } = stream;
    const page = await this.reads.run(actor.tenantId, () =>
      this.db.inTenant(actor.tenantId, (tx) => this.readPage(tx, stream)),
    );
    if (!page) {
      const deleted = { id: eventId(sessionId, cursor + 1), type: 'session.deleted', processed_at: this.clock.now() };
      await writer.send(deleted);
      return 'over';
    }

    for (const event of shownTo(actor.memberId, page.session, page.events)) {
      for (const frame of [...(previews?.framesBefore(event) ?? []), event]) await writer.send(frame);
      stream.cursor = event.seq;
    }
    for (const frame of page.pieces.flatMap((piece) => previews?.framesOf(sessionId, piece) ?? []))
      await writer.send(frame);
    if (page.more) return 'more';
    stream.cursor = page.session.eventCount;
    return isReadOnly(lifecycleOf(page.session)) ? 'over' : 'caught_up';
  }

  private async readPage(tx: Tx, stream: Stream): Promise<StreamPage | undefined> {
    const { actor, sessionId, query, cursor, previews } = stream;
    const session = await this.sessions.find(tx, sessionId);
    // In this order, so that a runner is never shown an event that was stored after it was fenced.
    await this.callers.demandStillHeld(tx, actor);
    if (!session) return undefined;
    // An admin whose share is taken back must ask again, and so be put on record.
    const right = await this.access.rightOf(tx, actor, session);
    if (!right || (right === 'admin' && !stream.isAudited)) throw notFound('Session');
    const seq = { gt: cursor, lte: session.eventCount };
    const { events, more } =
      session.eventCount === cursor
        ? { events: [], more: false }
        : await this.log.read(tx, sessionId, { ...query, seq, order: 'asc', ...PAGE });
    return { session, events, more, pieces: more ? [] : ((await previews?.read(tx, session)) ?? []) };
  }
}
