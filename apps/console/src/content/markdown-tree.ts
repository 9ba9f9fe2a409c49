import MarkdownIt, { type Token } from 'markdown-it';

export interface Node {
  token: Token;
  children: Node[];
}

/** Far more than anyone writes, and few enough for React's stack. What lies deeper loses only its styling. */
const DEEPEST = 40;

// Its time grows in step with its input. That of remark does not: 8 kB of underscores and stars hold a tab for seconds.
const parser = new MarkdownIt({ linkify: true });
// Or README.md would be a site in Moldova.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
// Which links are followed is decided where they are drawn.
parser.validateLink = () => true;

function treeOf(tokens: Token[]): Node[] {
  const open: Node[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    const node = { token, children: token.children ? treeOf(token.children) : [] };
    if (token.nesting === 0) open.at(-1)?.push(node);
    else if (token.nesting < 0) open.length = Math.min(--depth, DEEPEST) + 1;
    else if (++depth <= DEEPEST) {
      open.at(-1)?.push(node);
      open.push(node.children);
    }
  }
  return open[0] ?? [];
}

/** HTML stays text. */
export const parseMarkdown = (text: string): Node[] => treeOf(parser.parse(text, {}));
