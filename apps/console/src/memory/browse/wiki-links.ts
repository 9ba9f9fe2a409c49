import { WIKI_LINK } from '#libs/contract';

/** What is needed of a node of Markdown's syntax tree. */
interface Node {
  type: string;
  value?: string;
  url?: string;
  children?: Node[];
}

function split(value: string, find: (name: string) => string | undefined): Node[] {
  const nodes: Node[] = [];
  let end = 0;
  for (const { 0: whole, 1: name = '', 2: text = name, index } of value.matchAll(WIKI_LINK)) {
    const url = find(name);
    if (!url) continue;
    nodes.push(
      { type: 'text', value: value.slice(end, index) },
      { type: 'link', url, children: [{ type: 'text', value: text }] },
    );
    end = index + whole.length;
  }
  return [...nodes, { type: 'text', value: value.slice(end) }];
}

/** A remark plugin that makes a link of each `[[name]]` that `find` knows. The others stay as they were typed. */
export function wikiLinks(find: (name: string) => string | undefined): () => (tree: Node) => void {
  function visit(node: Node): void {
    if (!node.children || node.type === 'link' || node.type === 'linkReference') return;
    node.children.forEach(visit);
    node.children = node.children.flatMap((child) => (child.type === 'text' ? split(child.value ?? '', find) : child));
  }
  return () => visit;
}
