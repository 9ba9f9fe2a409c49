import { type Node, type ParseError, parseTree, printParseErrorCode } from 'jsonc-parser';
import { type JSONPath, JsonText } from './json-text.js';
import { UserFile } from './user-file.js';

/** What cannot be told afterwards from a file that Carryover has added to. */
export interface Receipt {
  /** The whole text, if it was blank; null if there was no file. */
  blank?: string | null;
  /** By dotted path, the spelling of each object and array that was there, but empty. */
  empty?: Record<string, string>;
  /** Entries that the user had already, and keeps. */
  theirs?: string[];
}

function repeatedKey(node: Node | undefined): string | undefined {
  const keys = node?.type === 'object' ? (node.children ?? []).map((field) => String(field.children?.[0]?.value)) : [];
  return keys.find((key, index) => keys.indexOf(key) !== index);
}

/** A user's JSON settings. */
export class SettingsFile extends UserFile {
  readonly json: JsonText;
  /** Set when the file is to go back to being blank or missing. */
  private blank?: string | null;

  constructor(
    path: string,
    readonly receipt: Receipt = {},
  ) {
    super(path);
    this.json = new JsonText(this.original?.trim() ? this.original : '{}\n');
    this.check();
  }

  /** The array at `path`, or an empty one. */
  items(path: string[]): unknown[] {
    const value = this.json.get(path) ?? [];
    if (!Array.isArray(value)) throw this.refusal(`has a "${path.join('.')}" that is not a list`);
    return value;
  }

  push(path: string[], value: unknown): void {
    if (this.json.get(path) === undefined) return this.add(path, [value]);
    if (!Array.isArray(this.json.get(path))) throw this.refusal(`has a "${path.join('.')}" that is not a list`);
    this.noteIfEmpty(path);
    this.json.append(path, value);
  }

  /** Adds a property that is not there, and any objects on the way to it. */
  add(path: string[], value: unknown): void {
    const parentPath = path.slice(0, -1);
    const key = path.at(-1) ?? '';
    const parent = this.json.get(parentPath);
    if (parent === undefined) return this.add(parentPath, { [key]: value });
    if (typeof parent !== 'object' || parent === null || Array.isArray(parent)) {
      throw this.refusal(`has a "${parentPath.join('.')}" that is not an object`);
    }
    this.noteIfEmpty(parentPath);
    this.json.append(parentPath, value, key);
  }

  /** Removes an entry, and the objects and arrays that were made for it. */
  remove(path: JSONPath): void {
    this.json.remove(path);
    const parentPath = path.slice(0, -1);
    if (!this.json.isEmpty(parentPath)) return;
    const spelling = this.receipt.empty?.[parentPath.join('.')];
    const comments = (source = '{}'): string => source.slice(1, -1).replace(/\s/g, '');
    if (comments(this.json.source(parentPath)) !== comments(spelling)) return;
    if (spelling !== undefined) this.json.setSource(parentPath, spelling);
    else if (parentPath.length > 0) this.remove(parentPath);
    else this.blank = this.receipt.blank;
  }

  /** Without comments or trailing commas, which this editor takes and some harnesses do not. */
  get isStrictJson(): boolean {
    const errors: ParseError[] = [];
    parseTree(this.json.text, errors, { disallowComments: true });
    return errors.length === 0;
  }

  get hasTrailingCommas(): boolean {
    const errors: ParseError[] = [];
    parseTree(this.json.text, errors);
    return errors.length > 0;
  }

  get changed(): boolean {
    return this.json.text !== (this.original?.trim() ? this.original : '{}\n');
  }

  protected get content(): string | null {
    return this.blank === undefined ? this.json.text : this.blank;
  }

  private noteIfEmpty(path: string[]): void {
    if (!this.json.isEmpty(path)) return;
    if (path.length === 0 && !this.original?.trim()) this.receipt.blank = this.original;
    else this.receipt.empty = { ...this.receipt.empty, [path.join('.')]: this.json.source(path) };
  }

  private check(): void {
    const errors: ParseError[] = [];
    const root = parseTree(this.json.text, errors, { allowTrailingComma: true });
    if (errors[0]) {
      const line = this.json.text.slice(0, errors[0].offset).split('\n').length;
      const fault = printParseErrorCode(errors[0].error)
        .replace(/\B[A-Z]/g, ' $&')
        .toLowerCase();
      throw this.refusal(`is not valid JSON (line ${line}: ${fault})`);
    }
    if (root?.type !== 'object') throw this.refusal('does not hold a JSON object');
    // The harness would read the last of two equal keys, and the editor would change the first.
    const repeated = [root, ...(root.children ?? []).map((field) => field.children?.[1])]
      .map(repeatedKey)
      .find(Boolean);
    if (repeated) throw this.refusal(`has the key "${repeated}" twice`);
  }
}

/** From a file that Carryover only reads. If it is faulty, that is for its harness to say. */
export function settingIn(path: string, name: JSONPath): unknown {
  try {
    return new SettingsFile(path).json.get(name);
  } catch {
    return undefined;
  }
}
