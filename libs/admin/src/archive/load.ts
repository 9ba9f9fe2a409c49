import type { Connection } from '#libs/platform';
import { COUNTERS, sequencesOf, tablesOf, type Table } from './catalog.js';
import { isSameSection, type Batch, type Batches, type Manifest, type Section } from './format.js';
import { enterTenant } from './transaction.js';

/** Foreign keys are checked by plans made for an empty table, until it is analysed. */
const ANALYSE_FROM_ROWS = 1000;
/** Others may draw from a sequence between our look at it and our setting it. */
const SEQUENCE_MARGIN = 1000;
/** A sequence serves every tenant, and no rollback sets it back, so one file must not be able to use it up. */
const HIGHEST_NUMBER = 2n ** 48n;

/** Puts rows into a schema's tables, under the policies and with every constraint checked. */
class Loader {
  private section?: Section;
  private readonly counts = new Map<string, { loaded: number; analysed: number }>();

  constructor(
    private readonly connection: Connection,
    private readonly tables: Table[],
    private readonly highest: Manifest['sequences'],
  ) {}

  async add(batch: Batch): Promise<void> {
    const table = this.tables.find(({ name, isCarried }) => isCarried && name === batch.table);
    if (!table || (table.tenantColumn === null) !== (batch.tenant === null))
      throw new Error(`The file has rows for a table ${batch.table}, which its schema does not have.`);
    await enterTenant(this.connection, batch.tenant);
    if (!isSameSection(this.section, batch)) await this.begin(table, batch);
    await this.insert(table, batch).catch((cause: Error) => {
      throw new Error(`Cannot load the table ${table.name}: ${cause.message}. Nothing was changed.`, { cause });
    });
    this.noteNumbers(table, batch);
    await this.analyseIfGrown(table, batch.rows.length);
  }

  async finish(): Promise<void> {
    await this.connection.query('SET CONSTRAINTS ALL IMMEDIATE');
    const [tooHigh] = Object.entries(this.highest).find(([, number]) => BigInt(number) > HIGHEST_NUMBER) ?? [];
    if (tooHigh) throw new Error(`The file numbers ${tooHigh} past ${HIGHEST_NUMBER}. Nothing was changed.`);
    for (const { key, sequence } of sequencesOf(this.tables))
      await this.connection.query(`SELECT setval($1, $2::bigint + ${SEQUENCE_MARGIN}) WHERE nextval($1) <= $2`, [
        sequence,
        this.highest[key] ?? 0,
      ]);
  }

  private async begin(table: Table, section: Section): Promise<void> {
    if (this.section?.tenant !== section.tenant)
      await this.connection.query('SET CONSTRAINTS ALL IMMEDIATE; SET CONSTRAINTS ALL DEFERRED');
    if (table.name === COUNTERS)
      await this.connection.query(`DELETE FROM ${table.qualified} WHERE tenant_id = $1`, [section.tenant]);
    this.section = section;
  }

  /** COPY is not allowed under row-level security. The tenant is never taken from a row. */
  private async insert(table: Table, { tenant, columns, rows }: Batch): Promise<void> {
    const names = columns.map((name) => this.connection.escapeIdentifier(name));
    const values = columns.map((name, index) => {
      const column = table.columns.find((known) => known.name === name);
      if (!column) throw new Error(`it has no column ${name}`);
      return `(cells ->> ${index})::${column.type}`;
    });
    if (table.tenantColumn && tenant) {
      names.push(table.tenantColumn);
      values.push(this.connection.escapeLiteral(tenant));
    }
    await this.connection.query(
      `INSERT INTO ${table.qualified} (${names.join()}) OVERRIDING SYSTEM VALUE
       SELECT ${values.join()} FROM jsonb_array_elements($1) cells ${tenant ? '' : 'ON CONFLICT DO NOTHING'}`,
      [JSON.stringify(rows)],
    );
  }

  /** For a file from a login that could not read the sequences. */
  private noteNumbers(table: Table, { columns, rows }: Batch): void {
    for (const { name } of table.columns.filter(({ sequence }) => sequence)) {
      const [key, index] = [`${table.name}.${name}`, columns.indexOf(name)];
      for (const { [index]: number } of rows)
        if (number && BigInt(number) > BigInt(this.highest[key] ?? 0)) this.highest[key] = number;
    }
  }

  private async analyseIfGrown({ name, qualified }: Table, added: number): Promise<void> {
    const count = this.counts.get(name) ?? { loaded: 0, analysed: 0 };
    this.counts.set(name, count);
    count.loaded += added;
    if (count.loaded < Math.max(ANALYSE_FROM_ROWS, 10 * count.analysed)) return;
    await this.connection.query(`ANALYZE ${qualified}`);
    count.analysed = count.loaded;
  }
}

export async function load(
  connection: Connection,
  schema: string,
  manifest: Manifest,
  batches: Batches,
): Promise<void> {
  const loader = new Loader(connection, await tablesOf(connection, schema), { ...manifest.sequences });
  for await (const batch of batches) await loader.add(batch);
  await loader.finish();
}
