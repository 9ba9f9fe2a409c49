import { callIdOf, isCall, isResult, type LogEvent, type PreviewEvent, type SessionEvent } from '#libs/contract';
import { bodyOf, outcomeOf, type Called, type Place, type Row } from './rows.js';

/** Builds the rows event by event. A row that changes is replaced, so that only it is drawn again. */
export class RowList {
  private readonly rows: Row[] = [];
  private readonly indexByCall = new Map<string, number>();
  /** An event with no row counts as part of the row before it. */
  private readonly indexBySeq = new Map<number, number>();
  private previews: { id: string; type: string; text: string }[] = [];

  list(): Row[] {
    const previews = this.previews.map(({ id, type, text }): Row =>
      type === 'agent.thinking'
        ? { id, kind: 'aside', about: 'thinking', title: 'Thinking', text }
        : { id, kind: 'reply', text },
    );
    return [...this.rows, ...previews];
  }

  indexOf(seq: number): number | undefined {
    return this.indexBySeq.get(seq);
  }

  findCall(id: string): Called | undefined {
    const row = this.rows[this.indexByCall.get(id) ?? -1];
    return row?.kind === 'call' ? row : undefined;
  }

  add(event: SessionEvent): void {
    // A step that is interrupted or tried again leaves a preview that no event replaces.
    this.previews = event.type.startsWith('session.') ? [] : this.previews.filter(({ id }) => id !== event.id);
    this.indexBySeq.set(event.seq, this.place(event) ?? Math.max(this.rows.length - 1, 0));
  }

  preview(frame: PreviewEvent): void {
    if (frame.type === 'event_start') {
      this.previews = [...this.previews.filter(({ type }) => type !== frame.event.type), { ...frame.event, text: '' }];
    } else {
      const preview = this.previews.find(({ id }) => id === frame.event_id);
      if (preview) preview.text += frame.delta.content.text;
    }
  }

  /** Gives the row's index, if the event belongs to an earlier one. */
  private place(event: SessionEvent): number | undefined {
    const known = event as LogEvent;
    const place: Place = { id: event.id, seq: event.seq, at: event.processed_at, isSubagent: !!event.subagent_id };
    if (known.type === 'user.tool_confirmation') return this.amend(known.tool_use_id, { decision: known.result });
    if (isResult(known)) {
      const outcome = outcomeOf(event);
      const index = this.amend(callIdOf(known), { outcome });
      if (index !== undefined) return index;
      this.rows.push({ ...place, kind: 'aside', about: 'note', title: 'A tool’s result', text: outcome.text });
    } else if (isCall(known) && typeof known.name === 'string') {
      this.indexByCall.set(event.id, this.rows.push({ ...place, kind: 'call', call: known }) - 1);
    } else {
      const body = bodyOf(event);
      if (body) this.rows.push({ ...place, ...body });
    }
    return undefined;
  }

  private amend(callId: string, change: Partial<Called>): number | undefined {
    const index = this.indexByCall.get(callId) ?? -1;
    const row = this.rows[index];
    if (row?.kind !== 'call') return undefined;
    this.rows[index] = { ...row, ...change };
    return index;
  }
}
