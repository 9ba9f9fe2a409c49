import { CircleAlert, CircleCheck, Info, Lock, SearchX, TriangleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { ApiError, isAway } from '../api/client.js';
import type { List } from '../api/hooks.js';
import { useLastError } from '../api/last-error.js';
import type { Tone } from './badge.js';
import { Button } from './button.js';
import styles from './states.module.css';

interface Reading<Data> {
  data: Data | undefined;
  error: Error | null;
  isFetching?: boolean;
  refetch: () => unknown;
}

interface LoadedProps<Data> {
  query: Reading<Data>;
  /** In place of a list with no items. */
  empty?: ReactNode;
  children: (data: Data) => ReactNode;
}

/** A query's loading, failed and empty states. What was read stays in view while the server or the sign-in is away. */
export function Loaded<Data>({ query, empty, children }: LoadedProps<Data>): ReactNode {
  const [{ data, refetch }, error] = [query, useLastError(query)];
  if (error && (data === undefined || !isAway(error))) return <Failed error={error} retry={refetch} />;
  if (data === undefined) return <Loading />;
  return empty && Array.isArray(data) && data.length === 0 ? empty : children(data);
}

export function Loading(): ReactNode {
  return (
    <div role="status" aria-busy className={styles.loading}>
      <span className="visually-hidden">Loading</span>
      <i />
      <i />
      <i />
    </div>
  );
}

export function Failed({ error, retry }: { error: Error; retry?: () => unknown }): ReactNode {
  const status = error instanceof ApiError ? error.status : undefined;
  const refusal = (status === 404 && SearchX) || (status === 403 && Lock);
  const action = !refusal && retry && <Button onClick={() => void retry()}>Try again</Button>;
  return (
    <div role="alert">
      <Empty icon={refusal || TriangleAlert} title={error.message} action={action}>
        {status === 404 && 'It may have been deleted, or be someone else’s and private.'}
        {status === 500 && `The operator can look up ${(error as ApiError).body?.request_id} in the log.`}
      </Empty>
    </div>
  );
}

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className={styles.empty}>
      {Icon && <Icon />}
      <strong>{title}</strong>
      <p>{children}</p>
      {action && <div className={styles.action}>{action}</div>}
    </div>
  );
}

export function More({ list }: { list: List<unknown> }): ReactNode {
  if (!list.hasNextPage) return null;
  return (
    <div className={styles.more}>
      <Button busy={list.isFetchingNextPage} onClick={() => void list.fetchNextPage()}>
        Show more
      </Button>
    </div>
  );
}

const NOTICE_ICONS = { neutral: Info, accent: Info, success: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

interface NoticeProps {
  tone?: Tone;
  /** Across the top of a page. */
  banner?: boolean;
  action?: ReactNode;
  children: ReactNode;
}

export function Notice({ tone = 'neutral', banner, action, children }: NoticeProps): ReactNode {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div role={tone === 'danger' ? 'alert' : 'status'} className={styles.notice} data-tone={tone} data-banner={banner}>
      <Icon />
      <div>{children}</div>
      {action}
    </div>
  );
}
