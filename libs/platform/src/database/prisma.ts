// Prisma, on connections whose transactions are ours. A client takes 10 MB, so all of them share one. Each connection is
// one of its interactive transactions, from first use to end, since Prisma batches queries together only within one.
import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import type { Connection } from './connection.js';
import { PrismaClient } from './generated/client.js';

/** Prisma's models, without the `$` methods that would reach past the transaction. */
export type Models = Omit<PrismaClient, `$${string}` | symbol>;

/** Stands between a caller and the database: it may refuse to run `query`. */
export type Guard = <Result>(query: () => PromiseLike<Result>) => Promise<Result>;

/** Prisma puts a time limit on each of its transactions, so the pool must replace a connection well before that. */
export const CONNECTION_LIFETIME_SECONDS = 86_400;
const LIMITS = { timeout: 20 * CONNECTION_LIFETIME_SECONDS * 1000, maxWait: 30_000 };

type Adapter = Awaited<ReturnType<PrismaPg['connect']>>;
type Model = Record<string | symbol, (args: unknown) => PromiseLike<unknown>>;

/** The adapter accepts nothing but a pool, and only ever calls its `query`. */
const poolOf = (query: unknown): pg.Pool => Object.assign(new pg.Pool(), { query });

/** It has no connection of its own. The transaction that Prisma starts next joins the one that is open on `next`. */
class JoiningAdapter extends PrismaPg {
  next?: pg.PoolClient;

  constructor() {
    super(poolOf(() => Promise.reject(new Error('Prisma was used outside a transaction.'))));
  }

  override async connect(): Promise<Adapter> {
    return Object.assign(await super.connect(), { startTransaction: () => this.join() });
  }

  private async join(): ReturnType<Adapter['startTransaction']> {
    const connection = this.next;
    this.next = undefined;
    if (!connection) throw new Error('Prisma started a transaction of its own.');
    const adapter = await new PrismaPg(poolOf(connection.query.bind(connection))).connect();
    const leaveToCaller = (): Promise<void> => Promise.resolve();
    return Object.assign(adapter, {
      options: { usePhantomQuery: true },
      commit: leaveToCaller,
      rollback: leaveToCaller,
    });
  }
}

const adapter = new JoiningAdapter();
const joined = new WeakMap<pg.PoolClient, Promise<Models>>();
let client: PrismaClient | undefined;
let lastJoining: Promise<unknown> = Promise.resolve();

/** One at a time, so that each gets its own connection from the adapter. */
function join(connection: pg.PoolClient): Promise<Models> {
  const { closed } = connection as pg.PoolClient & Pick<Connection, 'closed'>;
  const start = (): Promise<Models> =>
    new Promise((resolve, reject) => {
      adapter.next = connection;
      client ??= new PrismaClient({ adapter });
      client.$transaction((models) => (resolve(models), closed), LIMITS).catch(reject);
    });
  const joining = lastJoining.then(start);
  joined.set(connection, joining);
  lastJoining = joining.catch(() => joined.delete(connection));
  return joining;
}

/** Every call passes through `guard`. */
export function modelsOn(connection: pg.PoolClient, guard: Guard): Models {
  async function call(model: string | symbol, method: string | symbol, args: unknown): Promise<unknown> {
    const models = await (joined.get(connection) ?? join(connection));
    return (Reflect.get(models, model) as Model)[method]?.(args);
  }
  const guarded = (model: string | symbol): Model =>
    new Proxy({}, { get: (_, method) => (args: unknown) => guard(() => call(model, method, args)) });
  return new Proxy({} as Models, { get: (_, model) => guarded(model) });
}
