import pg from 'pg';
// @ts-expect-error -- pg exports this file, but no types for it.
import untypedUtils from 'pg/lib/utils.js';
import { Connection } from './connection.js';
import type { Statement } from './sql.js';

const { prepareValue } = untypedUtils as { prepareValue: (value: unknown) => string | Buffer | null };

export interface Outcome {
  /** The rows of each statement that succeeded. */
  results: object[][];
  /** Of the statement after those, or of the connection. None that follows it was run. */
  error?: Error;
}

interface Column {
  name: string;
  parse: (text: string) => unknown;
}

/** By name, the statements that a connection has parsed, and what each gives. */
type Prepared = Map<string, Column[]>;

const preparedOn = new WeakMap<pg.ClientBase, Prepared>();

/**
 * Runs statements in order, in one round trip. Postgres skips all that follow an error and, outside a transaction,
 * makes one of them. pg's own pipeline does neither, since it puts a Sync message after each.
 */
export function runBatch(connection: pg.ClientBase, statements: Statement[]): Promise<Outcome> {
  const isPooled = connection instanceof Connection && connection.isPooled;
  if (!isPooled && !preparedOn.has(connection)) preparedOn.set(connection, new Map());
  return new Promise((resolve) => {
    try {
      connection.query(new Batch(statements, preparedOn.get(connection), resolve));
    } catch (error) {
      resolve({ results: [], error: error as Error });
    }
  });
}

/** The driver calls the `handle` methods, one for each message that Postgres answers with. */
class Batch extends pg.Query {
  private readonly statements: (Statement & { values: ReturnType<typeof prepareValue>[] })[];
  private readonly results: object[][];
  private found: object[] = [];
  private columns: Column[] | undefined;

  constructor(
    statements: Statement[],
    /** None behind a pooler, where each statement is parsed anew. */
    private readonly prepared: Prepared | undefined,
    settle: (outcome: Outcome) => void,
  ) {
    const results: object[][] = [];
    super('', (error) => settle({ results, error: error ?? undefined }));
    this.results = results;
    // Here, so that a value which cannot be sent throws before anything has been.
    this.statements = statements.map((one) => ({ ...one, values: one.values.map((value) => prepareValue(value)) }));
  }

  override submit = (wire: pg.Connection): void => {
    wire.stream.cork();
    for (const { name: given, text, values } of this.statements) {
      const name = this.prepared ? given : '';
      const isNew = !this.prepared?.has(name);
      if (isNew) {
        // An earlier try may have been parsed and then failed. Closing what is not there is no error.
        wire.close({ type: 'S', name }, true);
        wire.parse({ name, text, types: [] }, true);
      }
      wire.bind({ statement: name, values }, true);
      if (isNew) wire.describe({ type: 'P' }, true);
      wire.execute({}, true);
    }
    wire.sync();
    wire.stream.uncork();
  };

  handleRowDescription({ fields }: { fields: pg.FieldDef[] }): void {
    this.columns = fields.map(({ name, dataTypeID }) => ({
      name: name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()),
      parse: pg.types.getTypeParser(dataTypeID) as Column['parse'],
    }));
  }

  handleDataRow({ fields }: { fields: (string | null)[] }): void {
    const row: Record<string, unknown> = {};
    this.currentColumns().forEach(({ name, parse }, index) => {
      const text = fields[index];
      row[name] = typeof text === 'string' ? parse(text) : null;
    });
    this.found.push(row);
  }

  handleCommandComplete(): void {
    this.prepared?.set(this.currentName(), this.currentColumns());
    this.results.push(this.found);
    this.found = [];
    this.columns = undefined;
  }

  private currentName(): string {
    return this.statements[this.results.length]?.name ?? '';
  }

  private currentColumns(): Column[] {
    return (this.columns ??= this.prepared?.get(this.currentName()) ?? []);
  }
}
