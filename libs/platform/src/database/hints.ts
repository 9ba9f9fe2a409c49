// How hints travel between processes: by NOTIFY or, where a pooler keeps that from arriving, through a table.
import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { withConnection, type Connection } from './connection.js';

const CHANNEL = 'carryover';
const POLL_MS = 100;
const POLLS_BETWEEN_PRUNINGS = 100;
const ARRIVAL_MS = 5000;

const NOTIFY = `SELECT pg_notify('${CHANNEL}', topic) FROM unnest($1::text[]) topic`;
const STORE_AND_NOTIFY = `WITH stored AS (INSERT INTO hints.recent (topics) VALUES ($1)) ${NOTIFY}`;
const PRUNE = `DELETE FROM hints.recent WHERE sent_at < now() - interval '1 minute'`;
// The rows that the last poll's snapshot could not see. A sequence would skip those that commit out of order.
const POLL = `
  SELECT pg_current_snapshot()::text AS snapshot, ARRAY(
    SELECT DISTINCT unnest(topics) FROM hints.recent
     WHERE sent_by >= pg_snapshot_xmax($1::pg_snapshot) OR sent_by = ANY (ARRAY(SELECT pg_snapshot_xip($1::pg_snapshot)))
  ) AS topics`;

export type SendHints = (topics: string[]) => Promise<unknown>;
type OnHint = (topic: string) => void;

/** Each of these two hears every hint from its return until the connection ends, and gives the way to send some. */
export async function listenForHints(connection: Connection, onHint: OnHint): Promise<SendHints> {
  connection.on('notification', ({ payload = '' }) => onHint(payload));
  await connection.query(`LISTEN ${CHANNEL}`);
  return (topics) => connection.query(NOTIFY, [topics]);
}

export async function pollForHints(connection: Connection, onHint: OnHint): Promise<SendHints> {
  let snapshot: string | undefined;
  // One query at a time: a pooler hands the server to another client as soon as the first is answered.
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = <Result>(query: () => Promise<Result>): Promise<Result> => {
    const result = last.then(query, query);
    last = result;
    return result;
  };
  const poll = async (): Promise<void> => {
    const { rows } = await inTurn(() => connection.query<{ snapshot: string; topics: string[] }>(POLL, [snapshot]));
    snapshot = rows[0]?.snapshot;
    for (const topic of rows[0]?.topics ?? []) onHint(topic);
  };
  const keepPolling = async (): Promise<never> => {
    for (let polls = 0; ; polls++) {
      if (polls % POLLS_BETWEEN_PRUNINGS === 0) await inTurn(() => connection.query(PRUNE));
      await sleep(POLL_MS, undefined, { ref: false });
      await poll();
    }
  };
  await poll();
  keepPolling().catch(() => connection.end());
  return (topics) => inTurn(() => connection.query(STORE_AND_NOTIFY, [topics]));
}

/** Refuses a direct URL that is none, or that leads elsewhere: streams and jobs would be late, with no error to say why. */
export async function checkDirectUrl(directUrl: string, databaseUrl: string): Promise<void> {
  const channel = `${CHANNEL}_${randomBytes(8).toString('hex')}`;
  const arrives = await withConnection(directUrl, async (listener) => {
    const heard = new Promise<boolean>((resolve) => {
      listener.on('notification', (notification) => notification.channel === channel && resolve(true));
    });
    await listener.query(`LISTEN ${channel}`);
    await withConnection(databaseUrl, (sender) => sender.query(`NOTIFY ${channel}`));
    // The listener sends nothing more. For a statement, a pooler might lend it the very connection that listens.
    return Promise.race([heard, sleep(ARRIVAL_MS, false, { ref: false })]);
  }).catch((cause: Error) => {
    throw new Error(`CARRYOVER_DIRECT_DATABASE_URL: ${cause.message}`, { cause });
  });
  if (!arrives) {
    throw new Error(
      'CARRYOVER_DIRECT_DATABASE_URL: must lead to the database of DATABASE_URL, and not through a pooler in transaction mode',
    );
  }
}
