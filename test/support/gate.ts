import pg from 'pg';
import { queryOften } from './database.js';
import { until } from './until.js';

/** A lock held from outside the server, so that requests queue behind it in an order that the test chooses. */
export class Gate {
  private constructor(
    private readonly url: string,
    private readonly client: pg.Client,
    private readonly pid: number,
  ) {}

  static async hold(url: string, statement: string, values: unknown[]) {
    const client = new pg.Client(url);
    await client.connect();
    await client.query('BEGIN');
    const held = await client.query(statement, values);
    if (held.rowCount === 0) throw new Error(`Nothing to hold: ${statement}`);
    const { rows } = await client.query('SELECT pg_backend_pid() AS pid');
    return new Gate(url, client, rows[0].pid);
  }

  /** Returns once that many transactions wait for the gate, directly or behind one another. */
  async untilBlocked(count: number) {
    const waiting = `
      WITH RECURSIVE chain(pid) AS (
        SELECT $1::int UNION
        SELECT a.pid FROM pg_stat_activity a, chain WHERE chain.pid = ANY(pg_blocking_pids(a.pid))
      ) SELECT FROM chain`;
    await until(
      `${count} wait at the gate`,
      async () => (await queryOften(this.url, waiting, [this.pid])).length > count,
    );
  }

  release() {
    return this.client.end();
  }

  /** Starts each racer once the one before it waits at the gate, then lets them all go. */
  async race<Results extends unknown[]>(...racers: { [Index in keyof Results]: () => Promise<Results[Index]> }) {
    const running: Promise<unknown>[] = [];
    try {
      for (const racer of racers) {
        running.push(racer());
        await this.untilBlocked(running.length);
      }
    } finally {
      await this.release();
    }
    return (await Promise.all(running)) as Results;
  }
}
