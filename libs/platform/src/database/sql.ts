import { sha256 } from '../hash.js';

/** Tagged SQL. Values travel as parameters, and columns come back in camel case, as in Prisma's models. */
export type Sql = <Row = never>(strings: TemplateStringsArray, ...values: unknown[]) => Promise<Row[]>;

export type Defer = (strings: TemplateStringsArray, ...values: unknown[]) => void;

export interface Statement {
  /** The same for the same text, so that each connection parses it once. */
  name: string;
  text: string;
  values: unknown[];
}

const known = new WeakMap<TemplateStringsArray, Omit<Statement, 'values'>>();

/** A tag too, for SQL that is to be run later. */
export function statement(strings: TemplateStringsArray, ...values: unknown[]): Statement {
  let found = known.get(strings);
  if (!found) {
    const text = strings.reduce((sql, part, index) => `${sql}$${index}${part}`);
    found = { name: sha256(text).slice(0, 24), text };
    known.set(strings, found);
  }
  return { name: found.name, text: found.text, values };
}
