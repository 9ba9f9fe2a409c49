import { PrismaPg } from '@prisma/adapter-pg';
import pg from 'pg';
import { PrismaClient } from './generated/client.js';

/** Prisma's models, without the `$` methods that would reach past the transaction. */
export type Models = Omit<PrismaClient, `$${string}` | symbol>;

/** Stands between a caller and the database: it may refuse to run `query`. */
export type Guard = <Result>(query: () => PromiseLike<Result>) => Promise<Result>;

// One client for each connection. A shared one would batch the queries of different tenants' transactions together.
const clients = new WeakMap<pg.PoolClient, PrismaClient>();

/** Prisma on a connection whose transaction is ours, with every call passing through `guard`. */
export function modelsOn(connection: pg.PoolClient, guard: Guard): Models {
  const client = clients.get(connection) ?? new PrismaClient({ adapter: new JoiningAdapter(connection) });
  clients.set(connection, client);

  type Model = Record<string | symbol, (args: unknown) => PromiseLike<unknown>>;
  const guarded = (model: Model): Model =>
    new Proxy(model, { get: (_, method) => (args: unknown) => guard(async () => model[method]?.(args)) });
  return new Proxy({} as Models, { get: (_, model) => guarded(Reflect.get(client, model) as Model) });
}

/** Prisma opens a transaction of its own for nested writes. This makes that join the one already open. */
class JoiningAdapter extends PrismaPg {
  constructor(connection: pg.PoolClient) {
    // The adapter accepts nothing but a pool, and only ever calls its `query`.
    super(Object.assign(new pg.Pool(), { query: connection.query.bind(connection) }));
  }

  override async connect(): ReturnType<PrismaPg['connect']> {
    const adapter = await super.connect();
    const leaveToCaller = (): Promise<void> => Promise.resolve();
    adapter.startTransaction = () =>
      Promise.resolve({
        provider: adapter.provider,
        adapterName: adapter.adapterName,
        options: { usePhantomQuery: true },
        queryRaw: (query) => adapter.queryRaw(query),
        executeRaw: (query) => adapter.executeRaw(query),
        commit: leaveToCaller,
        rollback: leaveToCaller,
      });
    return adapter;
  }
}
