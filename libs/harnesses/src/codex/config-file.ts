import { type AST, getStaticTOMLValue, ParseError, parseTOML } from 'toml-eslint-parser';
import type { Receipt } from '../settings-file.js';
import { UserFile } from '../user-file.js';
import { type Fields, fieldsOf } from '../values.js';

const keyOf = (key: string): string => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key));
const pairsOf = (table: Fields): string[] =>
  Object.entries(table).map(([key, value]) => `${keyOf(key)} = ${spell(value)}`);

function spell(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(spell).join(', ')}]`;
  if (typeof value !== 'object') return JSON.stringify(value);
  const pairs = pairsOf(fieldsOf(value));
  return pairs.length > 0 ? `{ ${pairs.join(', ')} }` : '{}';
}

/** Codex's config.toml. Only whole tables are added and removed, so all else keeps its spelling and its comments. */
export class ConfigFile extends UserFile {
  private text: string;
  private tree: AST.TOMLProgram;

  constructor(
    path: string,
    private readonly receipt: Receipt = {},
  ) {
    super(path);
    this.text = this.original ?? '';
    this.tree = this.parse(({ lineNumber, message }) => `is not valid TOML (line ${lineNumber}: ${message})`);
  }

  get(...path: string[]): unknown {
    return path.reduce<unknown>((table, key) => fieldsOf(table)[key], getStaticTOMLValue(this.tree));
  }

  /** At the end, after a blank line. A file that has no last line end gets none. */
  addTable(path: string[], table: Fields): void {
    const eol = this.text.match(/\r?\n/g)?.at(-1) ?? '\n';
    const name = path.map(keyOf).join('.');
    const lines = [`[${name}]`, ...pairsOf(table)].join(eol);
    if (this.original === null) this.receipt.blank = null;
    if (this.text === '') this.text = lines + eol;
    else this.text += this.text.endsWith('\n') ? eol + lines + eol : eol + eol + lines;
    this.tree = this.parse(() => `has an inline "${path[0]}", to which no [${name}] can be added`);
  }

  /** With the tables inside it, and the blank line before each. */
  removeTable(path: string[]): void {
    const tables = this.tree.body[0].body.filter(
      (node) => node.type === 'TOMLTable' && path.every((key, index) => node.resolvedKey[index] === key),
    );
    for (const { range } of tables.toReversed()) {
      const before = this.text.slice(0, range[0]).replace(/(?:\r?\n){1,2}[ \t]*$/, '');
      const after = this.text.slice(range[1]).replace(/^[ \t]*(?:#.*)?/, '');
      const keepsFirstLine = before === '' && range[0] === 0;
      this.text = keepsFirstLine ? after.replace(/^(?:\r?\n){1,2}/, '') : before + after;
    }
    this.tree = this.parse(() => `cannot do without its [${path.join('.')}]`);
    if (this.get(...path) !== undefined) throw this.refusal(`has a "${path.join('.')}" that is not a table of its own`);
  }

  get changed(): boolean {
    return this.text !== (this.original ?? '');
  }

  protected get content(): string | null {
    return this.text === '' && this.receipt.blank === null ? null : this.text;
  }

  private parse(faultOf: (error: ParseError) => string): AST.TOMLProgram {
    try {
      return parseTOML(this.text, { tomlVersion: '1.1' });
    } catch (error) {
      throw error instanceof ParseError ? this.refusal(faultOf(error)) : error;
    }
  }
}
