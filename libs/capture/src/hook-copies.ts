// Live capture sends a hook's copy of a message that is late in reaching the transcript. It has a key of its own, so an
// import of that transcript must know the message by its words.
import { textOf, type Content } from '#libs/contract';
import type { Tx } from '#libs/platform';
import type { EventDraft, Session } from '#libs/sessions';

/** A hook runs within moments of its message, but a record may bear the time at which a long reply began. */
const NEAR_MS = 2 * 60_000;
const COMPARED = 200;
/** The keys of hooks' copies, and how near in time each is. Cursor is recorded from hooks alone, and its records bear no time. */
const USUAL = { keys: '^[0-9]{14}-[0-9a-z-]+:text$', nearMs: NEAR_MS };
const UNTIMED = { keys: ':text$', nearMs: 10 * 365 * 24 * 60 * 60_000 };

interface Copy {
  type: string;
  key: string;
  payload: string;
  processedAt: Date;
}

type Draft = EventDraft & { processedAt: Date };

const wordsOf = (fields: Record<string, unknown>): string => textOf(fields.content as Content).replace(/\s+/g, '');
const isMessage = ({ type, fields }: Draft): boolean =>
  (type === 'user.message' || type === 'agent.message') && fields.subagent_id === undefined;

/** A hook joins the blocks of a reply, which the transcript keeps apart. */
function isCopyOf(draft: Draft, copy: Copy & { words: string }, nearMs: number): boolean {
  if (copy.type !== draft.type || Math.abs(+copy.processedAt - +draft.processedAt) > nearMs) return false;
  const end = wordsOf(draft.fields).slice(-COMPARED);
  if (end === '') return false;
  return draft.type === 'agent.message' ? copy.words.includes(end) : copy.words.slice(-COMPARED) === end;
}

/** Gives each message that is there as a hook's copy the key of that copy, so that it counts as a repeat. */
export async function withKeysOfHookCopies(tx: Tx, session: Session, drafts: Draft[]): Promise<Draft[]> {
  const times = drafts.filter(isMessage).map(({ processedAt }) => +processedAt);
  const wasLive = session.revisionId !== null || session.reportedAt !== null;
  if (!wasLive || times.length === 0) return drafts;

  const { keys, nearMs } = session.harness === 'cursor' ? UNTIMED : USUAL;
  const stored = await tx.sql<Copy>`
    SELECT type, key, payload, processed_at FROM session_events
     WHERE session_id = ${session.id} AND key ~ ${keys}
       AND processed_at BETWEEN ${new Date(Math.min(...times) - nearMs)} AND ${new Date(Math.max(...times) + nearMs)}`;
  const copies = stored.map((copy) => ({ ...copy, words: wordsOf(JSON.parse(copy.payload) as Draft['fields']) }));
  return drafts.map((draft) => {
    const copy = isMessage(draft) && copies.find((candidate) => isCopyOf(draft, candidate, nearMs));
    return copy ? { ...draft, key: copy.key } : draft;
  });
}
