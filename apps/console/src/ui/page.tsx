import { ChevronRight } from 'lucide-react';
import { useEffect, useId, type ReactNode } from 'react';
import { Link, NavLink } from 'react-router';
import styles from './page.module.css';

interface PageProps {
  title: string;
  /** Beside the title, such as badges. */
  status?: ReactNode;
  description?: ReactNode;
  /** The pages above this one. */
  trail?: { name: string; to: string }[];
  actions?: ReactNode;
  tabs?: { name: ReactNode; to: string; end?: boolean }[];
  /** `narrow` suits forms and prose. `fill` takes the window's height with no padding, and scrolls its own parts. */
  layout?: 'narrow' | 'fill';
  children?: ReactNode;
}

export function Page({ title, status, description, trail, actions, tabs, layout, children }: PageProps): ReactNode {
  useEffect(() => {
    document.title = `${title} · Carryover`;
  }, [title]);
  return (
    <div className={styles.page} data-layout={layout} data-fill={layout === 'fill' || undefined}>
      <div className={styles.head}>
        {trail && (
          <nav aria-label="Breadcrumb" className={styles.trail}>
            {trail.map(({ name, to }) => (
              <span key={to}>
                <Link to={to}>{name}</Link>
                <ChevronRight />
              </span>
            ))}
          </nav>
        )}
        <div className={styles.titleRow}>
          <div className={styles.title}>
            <div className="row">
              <h1>{title}</h1>
              {status}
            </div>
            {description && <div className="muted">{description}</div>}
          </div>
          {actions && <div className="row">{actions}</div>}
        </div>
        {tabs && <Tabs label="Sections" tabs={tabs} />}
      </div>
      <div className={styles.body}>{children}</div>
    </div>
  );
}

/** Links, since every view has a URL. */
export function Tabs({ label, tabs }: { label: string; tabs: NonNullable<PageProps['tabs']> }): ReactNode {
  return (
    <nav aria-label={label} className={styles.tabs}>
      {tabs.map(({ name, to, end }) => (
        <NavLink key={to} to={to} end={end} preventScrollReset>
          {name}
        </NavLink>
      ))}
    </nav>
  );
}

interface CardProps {
  title?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  /** No padding, for a table or a list that reaches the edges. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, description, actions, flush, children }: CardProps): ReactNode {
  const id = useId();
  return (
    <section className={styles.card} aria-labelledby={title ? id : undefined}>
      {title && (
        <div className={styles.cardHead}>
          <div className={styles.title}>
            <h2 id={id}>{title}</h2>
            {description && <p className="muted">{description}</p>}
          </div>
          {actions && <div className="row">{actions}</div>}
        </div>
      )}
      <div className={flush ? undefined : styles.cardBody}>{children}</div>
    </section>
  );
}

/** Names and their values. One with no value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className={styles.facts}>
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value) || value === 0)
        .map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}
