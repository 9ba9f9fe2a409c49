import { Injectable } from '@nestjs/common';
import { textOf, type Content, type PreviewEvent, type SessionEvent } from '#libs/contract';
import { Notifier, type Tx } from '#libs/platform';
import { previewId, type PreviewType } from '../event.js';
import type { Session } from '../session.js';

/** A piece of a reply that is still being written. */
export interface Piece {
  position: number;
  type: PreviewType;
  text: string;
}

/** The subject of the hints about a session's previews, which only the streams that want them watch. */
export const previewsOf = (sessionId: string): string => `${sessionId}/previews`;

/** Carries pieces from a worker to the streams of any process. It takes a table, since a hint carries only ids. */
@Injectable()
export class Previews {
  constructor(private readonly notifier: Notifier) {}

  async add(tx: Tx, sessionId: string, epoch: number, pieces: Piece[]): Promise<void> {
    // The row's lock waits for a commit that is ending the step, which would leave these behind.
    await tx.sql`
      INSERT INTO session_previews (session_id, epoch, position, type, text)
      SELECT s.id, ${epoch}::int, p.*
        FROM sessions s, unnest(${pieces.map(({ position }) => position)}::int[], ${pieces.map(({ type }) => type)}::text[],
                                ${pieces.map(({ text }) => JSON.stringify(text))}::text[]) p
       WHERE s.id = ${sessionId} AND s.run ->> 'phase' = 'stepping' AND (s.run ->> 'epoch')::int = ${epoch}
         FOR SHARE OF s`;
    this.notifier.changed(tx, previewsOf(sessionId));
  }

  async clear(tx: Tx, sessionId: string): Promise<void> {
    await tx.sql`DELETE FROM session_previews WHERE session_id = ${sessionId}`;
  }
}

/** What one stream has shown of the reply under way. */
export class PreviewReader {
  private epoch = 0;
  private position = 0;
  /** How much of its text, by the id of the event to come. */
  private readonly shown = new Map<string, number>();

  constructor(private readonly types: string[]) {}

  async read(tx: Tx, { id, run }: Session): Promise<Piece[]> {
    if (run?.phase !== 'stepping') return [];
    if (run.epoch !== this.epoch) Object.assign(this, { epoch: run.epoch, position: 0 });
    const rows = await tx.sql<Piece>`
      SELECT position, type, text FROM session_previews
       WHERE session_id = ${id} AND epoch = ${run.epoch} AND position > ${this.position} AND type = ANY (${this.types})
       ORDER BY position`;
    this.position = rows.at(-1)?.position ?? this.position;
    return rows.map((row) => ({ ...row, text: JSON.parse(row.text) as string }));
  }

  framesOf(sessionId: string, { type, text }: Piece): PreviewEvent[] {
    return this.frames(previewId(sessionId, this.epoch, type), type, text);
  }

  /** The rest of an event's text, since its last pieces may have gone before they were read. */
  framesBefore({ id, key, type, content }: SessionEvent): PreviewEvent[] {
    if (id !== key || !this.types.includes(type)) return [];
    const frames = this.frames(id, type, textOf(content as Content).slice(this.shown.get(id)));
    this.shown.delete(id);
    return frames;
  }

  private frames(id: string, type: string, text: string): PreviewEvent[] {
    const frames: PreviewEvent[] = this.shown.has(id) ? [] : [{ type: 'event_start', event: { id, type } }];
    this.shown.set(id, (this.shown.get(id) ?? 0) + text.length);
    const delta = { type: 'content_delta', index: 0, content: { type: 'text', text } } as const;
    return text ? [...frames, { type: 'event_delta', event_id: id, delta }] : frames;
  }
}
