// From YAML's nodes to plain data that knows its place in the file. The library's `toJS` forgets that.
import { isAlias, isMap, isScalar, isSeq, visit, type Alias, type ParsedNode, type YAMLMap } from 'yaml';
import { LIMITS } from '#libs/contract';
import { FatalFault, MOST_DEPTH, NO_TAGS, TOO_DEEP, type Fault, type Path } from './syntax.js';

export interface Tree {
  value: unknown;
  /** Of a scalar itself, and of the key of anything else. */
  offset: number;
  keyOffset?: number;
  children?: Map<string | number, Tree>;
}

/** In characters, with at least one for each value. It leaves room for what a merge reads and then overrides. */
const MOST_SIZE = 2 * LIMITS.descriptorBytes;
const PLAIN_TAG = /^tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)$/;

type Pair = YAMLMap.Parsed['items'][number];

const isMerge = ({ key }: Pair): boolean => isScalar(key) && key.type === 'PLAIN' && key.source === '<<';

/** In one pass: the library searches the whole document for each alias. */
function targetsOf(root: ParsedNode): Map<Alias, ParsedNode | undefined> {
  const anchors = new Map<string, ParsedNode>();
  const targets = new Map<Alias, ParsedNode | undefined>();
  visit(root, {
    Alias: (_, alias) => void targets.set(alias, anchors.get(alias.source)),
    Value: (_, node) => {
      if (node.anchor) anchors.set(node.anchor, node as ParsedNode);
    },
  });
  return targets;
}

class Expansion {
  readonly faults: Fault[] = [];
  private readonly open = new Set<ParsedNode>();
  private size = 0;

  constructor(private readonly targets: Map<Alias, ParsedNode | undefined>) {}

  expand(node: ParsedNode | null, path: Path, keyOffset?: number): Tree {
    const offset = (isScalar(node) || isAlias(node) ? node.range[0] : keyOffset) ?? node?.range[0] ?? 0;
    this.spend(isScalar(node) ? node.source.length : 0, offset);
    if (!node) return { value: null, offset };
    if (this.open.size >= MOST_DEPTH) throw new FatalFault(offset, TOO_DEEP);
    if (node.tag && !PLAIN_TAG.test(node.tag)) return this.refuse(offset, path, NO_TAGS);
    this.open.add(node);
    const tree = this.contentOf(node, path, offset);
    this.open.delete(node);
    return tree;
  }

  private contentOf(node: ParsedNode, path: Path, offset: number): Tree {
    if (isScalar(node)) return { value: node.value, offset };
    if (isSeq(node)) {
      const items = node.items.map((item, index) => this.expand(item, [...path, index]));
      return { value: items.map(({ value }) => value), offset, children: new Map(items.entries()) };
    }
    if (isMap(node)) {
      const children = this.fieldsOf(node, path);
      return { value: Object.fromEntries([...children].map(([key, { value }]) => [key, value])), offset, children };
    }
    const target = this.targets.get(node);
    if (!target) return this.refuse(offset, path, 'names no anchor above it. Quote a value that starts with *');
    if (this.open.has(target)) throw new FatalFault(offset, 'an alias here refers to what holds it');
    return { ...this.expand(target, path), offset };
  }

  /** A map's own keys go before merged ones, and of those the first wins. */
  private fieldsOf({ items }: YAMLMap.Parsed, path: Path): Map<string | number, Tree> {
    const fields = new Map<string | number, Tree>();
    for (const { key, value } of items.filter((pair) => !isMerge(pair))) {
      const { value: name, children, offset: keyOffset } = this.expand(key, path);
      if (children) this.refuse(keyOffset, path, 'has a key that is not text');
      if (children || name === undefined) continue;
      const step = String(name as string | number | boolean | null);
      if (fields.has(step)) this.refuse(keyOffset, [...path, step], 'is given twice');
      else fields.set(step, { ...this.expand(value, [...path, step], keyOffset), keyOffset });
    }
    for (const { key, value } of items.filter(isMerge)) {
      const merged = this.expand(value, path, key.range[0]);
      for (const source of Array.isArray(merged.value) ? (merged.children?.values() ?? []) : [merged]) {
        if (!source.children || Array.isArray(source.value)) this.refuse(source.offset, path, 'can merge only maps');
        else for (const [name, field] of source.children) if (!fields.has(name)) fields.set(name, field);
      }
    }
    return fields;
  }

  private spend(characters: number, offset: number): void {
    this.size += Math.max(characters, 1);
    if (this.size <= MOST_SIZE) return;
    const expanded = this.targets.size > 0 ? ' once its aliases are expanded' : '';
    throw new FatalFault(offset, `is over the limit of ${LIMITS.descriptorBytes} bytes${expanded}`);
  }

  private refuse(offset: number, path: Path, cause: string): Tree {
    this.faults.push({ offset, path, cause });
    return { value: undefined, offset };
  }
}

/** With aliases and merge keys expanded. */
export function treeOf(root: ParsedNode): { tree: Tree; faults: Fault[] } {
  const expansion = new Expansion(targetsOf(root));
  return { tree: expansion.expand(root, []), faults: expansion.faults };
}

/** What is at the path or, if nothing is, the nearest that would hold it. */
export function nearest(tree: Tree, [step, ...rest]: Path): Tree {
  const child = step === undefined ? undefined : tree.children?.get(step);
  return child ? nearest(child, rest) : tree;
}
