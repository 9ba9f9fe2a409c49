import { ImageOff } from 'lucide-react';
import { Component, memo, type ReactNode } from 'react';
import ReactMarkdown, { type Components, type Options } from 'react-markdown';
import { Link } from 'react-router';
import remarkGfm from 'remark-gfm';
import styles from './markdown.module.css';

const OUTSIDE = /^(https?:\/\/|mailto:)/i;

interface MarkdownProps {
  children: string;
  /** Gives the console's address for a link that names no host, if it has one. Keep it the same between renders. */
  resolve?: (href: string) => string | undefined;
  plugins?: Options['remarkPlugins'];
}

function componentsFor(resolve: MarkdownProps['resolve']): Components {
  const link = (href = '', text: ReactNode): ReactNode => {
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
  };
  return {
    a: ({ href, children }) => link(href, children),
    // Fetching it would tell its host who reads this, and whatever an agent has put into its address.
    img: ({ src, alt }) => (
      <span className={styles.image} title={src}>
        <ImageOff /> {alt || 'Image'} (not loaded)
      </span>
    ),
    input: ({ checked }) => (
      <input type="checkbox" checked={checked} disabled aria-label={checked ? 'Done' : 'To do'} />
    ),
    table: ({ children }) => (
      <div className={styles.scroller} tabIndex={0}>
        <table>{children}</table>
      </div>
    ),
    // The page has the one `h1`.
    h1: ({ children }) => <h2 className={styles.top}>{children}</h2>,
  };
}

/** Text that is nested deeply enough overflows the parser's stack, and must not take the page with it. */
class OrPlain extends Component<{ text: string; children: ReactNode }, { failed: boolean }> {
  override state = { failed: false };

  static getDerivedStateFromError(): { failed: boolean } {
    return { failed: true };
  }

  override render(): ReactNode {
    return this.state.failed ? <pre>{this.props.text}</pre> : this.props.children;
  }
}

/** For text that nobody has vouched for. HTML in it is shown as text, and nothing that it names is fetched. */
export const Markdown = memo(function Markdown({ children, resolve, plugins }: MarkdownProps): ReactNode {
  return (
    <div className={styles.markdown}>
      <OrPlain text={children}>
        <ReactMarkdown remarkPlugins={[remarkGfm, ...(plugins ?? [])]} components={componentsFor(resolve)}>
          {children}
        </ReactMarkdown>
      </OrPlain>
    </div>
  );
});
