import type pg from 'pg';
import { sha256 } from '../hash.js';

/** Tagged SQL. Values travel as parameters, and columns come back in camel case, as in Prisma's models. */
export type Sql = <Row = never>(strings: TemplateStringsArray, ...values: unknown[]) => Promise<Row[]>;

const statements = new WeakMap<TemplateStringsArray, { name: string; text: string }>();

export async function runSql<Row>(
  connection: pg.ClientBase,
  strings: TemplateStringsArray,
  values: unknown[],
): Promise<Row[]> {
  const { fields, rows } = await connection.query({ ...statementOf(strings), values, rowMode: 'array' });
  const names = fields.map(({ name }) => name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase()));
  return rows.map((row) => Object.fromEntries(names.map((name, column) => [name, row[column]])) as Row);
}

/** Named, so that each connection parses a statement once. */
function statementOf(strings: TemplateStringsArray): { name: string; text: string } {
  let statement = statements.get(strings);
  if (!statement) {
    const text = strings.reduce((sql, part, index) => `${sql}$${index}${part}`);
    statement = { name: sha256(text).slice(0, 24), text };
    statements.set(strings, statement);
  }
  return statement;
}
