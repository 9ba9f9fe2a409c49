import { createScanner, findNodeAtLocation, getNodeValue, type JSONPath, type Node, parseTree } from 'jsonc-parser';

export type { JSONPath };

const endOf = (node: Node): number => node.offset + node.length;

/**
 * Edits JSON in its own style and leaves all other text as it is, so that removing what was added gives the same
 * bytes again. The parser's own `modify` reformats the neighbouring lines.
 */
export class JsonText {
  constructor(public text: string) {}

  get(path: JSONPath): unknown {
    const node = this.find(path);
    return node && getNodeValue(node);
  }

  /** The value as it is spelled. */
  source(path: JSONPath): string {
    const node = this.node(path);
    return this.text.slice(node.offset, endOf(node));
  }

  setSource(path: JSONPath, source: string): void {
    const node = this.node(path);
    this.splice(node.offset, endOf(node), source);
  }

  isEmpty(path: JSONPath): boolean {
    return this.find(path)?.children?.length === 0;
  }

  replace(path: JSONPath, value: unknown): void {
    this.setSource(path, this.spell(value, this.indentAt(this.node(path).offset)));
  }

  /** Adds a last item to the array at `path`, or with `key` a last property to the object there. */
  append(path: JSONPath, value: unknown, key?: string): void {
    const parent = this.node(path);
    const last = parent.children?.at(-1);
    const item = (indent?: string): string =>
      (key === undefined ? '' : `${JSON.stringify(key)}: `) + this.spell(value, indent);
    if (!last) {
      const outer = this.indentAt(parent.offset);
      const inner = outer + this.step;
      const closing = this.source(path).includes('\n') ? '' : this.eol + outer;
      this.splice(parent.offset + 1, parent.offset + 1, this.eol + inner + item(inner) + closing);
    } else if (this.text.slice(parent.offset, last.offset).includes('\n')) {
      const indent = this.indentAt(last.offset);
      this.splice(endOf(last), endOf(last), `,${this.eol}${indent}${item(indent)}`);
    } else {
      this.splice(endOf(last), endOf(last), `, ${item()}`);
    }
  }

  /** Takes the item out with one comma and the space before it. Comments stay. */
  remove(path: JSONPath): void {
    const value = this.node(path);
    const item = value.parent?.type === 'property' ? value.parent : value;
    const siblings = item.parent?.children ?? [];
    const previous = siblings[siblings.indexOf(item) - 1];
    const comma = this.commaAfter(previous ?? item);
    const before = this.text.slice(0, item.offset).trimEnd();
    // The line end that closes a `//` comment must stay.
    const commented = before.slice(Math.max(before.lastIndexOf('\n'), endOf(previous ?? item))).includes('//');
    if (comma !== undefined && !previous) this.splice(comma, comma + 1, '');
    this.splice(commented ? item.offset : before.length, endOf(item), '');
    if (comma !== undefined && previous) this.splice(comma, comma + 1, '');
  }

  private get eol(): string {
    return /\r\n?|\n/.exec(this.text)?.[0] ?? '\n';
  }

  private get step(): string {
    return /^[ \t]+(?=")/m.exec(this.text)?.[0] ?? '  ';
  }

  /** On one line if there is no `indent`. */
  private spell(value: unknown, indent?: string): string {
    if (indent === undefined) return JSON.stringify(value);
    return JSON.stringify(value, null, this.step).replaceAll('\n', this.eol + indent);
  }

  private indentAt(offset: number): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf('\n', offset) + 1, offset))?.[0] ?? '';
  }

  private commaAfter(node: Node): number | undefined {
    const scanner = createScanner(this.text, true);
    scanner.setPosition(endOf(node));
    scanner.scan();
    return this.text[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  }

  private find(path: JSONPath): Node | undefined {
    const root = parseTree(this.text, [], { allowTrailingComma: true });
    return root && findNodeAtLocation(root, path);
  }

  private node(path: JSONPath): Node {
    const node = this.find(path);
    if (!node) throw new Error(`There is no ${path.join('.')}.`);
    return node;
  }

  private splice(start: number, end: number, text: string): void {
    this.text = this.text.slice(0, start) + text + this.text.slice(end);
  }
}
