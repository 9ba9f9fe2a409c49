import { ImageOff } from 'lucide-react';
import { createElement, Fragment, memo, type ReactNode } from 'react';
import { Link } from 'react-router';
import { WIKI_LINK } from '#libs/contract';
import { parseMarkdown, type Node } from './markdown-tree.js';
import styles from './markdown.module.css';

const OUTSIDE = /^(https?:\/\/|mailto:)/i;
const TASK = /^\[([ xX])\] /;

/** Each gives the console's address for what a text names, if it has one. Keep them the same between renders. */
interface Resolvers {
  /** For a link that names no host. */
  resolve?: (href: string) => string | undefined;
  /** For `[[name]]`. */
  resolveName?: (name: string) => string | undefined;
}

const attribute = ({ token }: Node, name: string): string => String(token.attrGet(name) ?? '');

function drawAll(nodes: Node[], resolvers: Resolvers): ReactNode {
  return nodes.map((node, index) => <Fragment key={index}>{draw(node, resolvers)}</Fragment>);
}

function drawText(text: string, { resolveName }: Resolvers): ReactNode {
  if (!resolveName) return text;
  const parts: ReactNode[] = [];
  let end = 0;
  for (const { 0: whole, 1: name = '', 2: shown = name, index } of text.matchAll(WIKI_LINK)) {
    const to = resolveName(name);
    if (!to) continue;
    parts.push(
      text.slice(end, index),
      <Link key={index} to={to}>
        {shown}
      </Link>,
    );
    end = index + whole.length;
  }
  return [...parts, text.slice(end)];
}

function drawLink(node: Node, { resolve }: Resolvers): ReactNode {
  const [href, text] = [attribute(node, 'href'), drawAll(node.children, {})];
  if (OUTSIDE.test(href)) {
    return (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer nofollow">
        {text}
      </a>
    );
  }
  // An agent's own path is never followed: it could name one of the server's routes.
  const to = href && resolve?.(href);
  return to ? <Link to={to}>{text}</Link> : <span title={href}>{text}</span>;
}

function drawItem({ children }: Node, resolvers: Resolvers): ReactNode {
  const first = children[0]?.children[0]?.children[0]?.token;
  const [box, mark] = (first?.type === 'text' && TASK.exec(first.content)) || [];
  if (first && box) first.content = first.content.slice(box.length - 1);
  const isDone = mark !== ' ';
  return (
    <li>
      {box && <input type="checkbox" checked={isDone} disabled aria-label={isDone ? 'Done' : 'To do'} />}
      {drawAll(children, resolvers)}
    </li>
  );
}

function draw(node: Node, resolvers: Resolvers): ReactNode {
  const { type, tag, content, hidden } = node.token;
  const inner = (): ReactNode => drawAll(node.children, resolvers);
  switch (type) {
    case 'text':
      return drawText(content, resolvers);
    case 'softbreak':
      return '\n';
    case 'hardbreak':
    case 'hr':
      return createElement(tag);
    case 'code_inline':
      return <code>{content}</code>;
    case 'fence':
    case 'code_block':
      return (
        <pre>
          <code>{content}</code>
        </pre>
      );
    case 'link_open':
      return drawLink(node, resolvers);
    // Fetching it would tell its host who reads this, and whatever an agent has put into its address.
    case 'image':
      return (
        <span className={styles.image} title={attribute(node, 'src')}>
          <ImageOff /> {content || 'Image'} (not loaded)
        </span>
      );
    case 'ordered_list_open':
      return <ol start={Number(attribute(node, 'start') || 1)}>{inner()}</ol>;
    case 'list_item_open':
      return drawItem(node, resolvers);
    case 'table_open':
      return (
        <div className={styles.scroller} tabIndex={0}>
          <table>{inner()}</table>
        </div>
      );
    default:
      // The page has the one `h1`.
      if (tag === 'h1') return <h2 className={styles.top}>{inner()}</h2>;
      return tag && !hidden ? createElement(tag, null, inner()) : inner();
  }
}

/** For text that nobody has vouched for. HTML in it is shown as text, and nothing that it names is fetched. */
export const Markdown = memo(function Markdown({
  children,
  ...resolvers
}: Resolvers & { children: string }): ReactNode {
  return <div className={styles.markdown}>{drawAll(parseMarkdown(children), resolvers)}</div>;
});
