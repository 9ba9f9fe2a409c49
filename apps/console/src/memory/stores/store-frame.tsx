import { Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Outlet, useLocation, useParams } from 'react-router';
import { usePaths } from '../../shell/viewer.js';
import { Badge, LinkButton, Loaded, Page } from '../../ui/index.js';
import { useMemoryDraft } from '../edit/draft.js';
import { isGone, useConflictCounts, useMayWrite, useStore, useStoreId } from '../store.js';
import { StoreActions } from './store-actions.js';
import styles from './stores.module.css';

export function StoreFrame(): ReactNode {
  const [id, query, paths, mayWrite] = [useStoreId(), useStore(), usePaths(), useMayWrite()];
  const store = isGone(query.error) ? undefined : query.data;
  const [conflicts, [draft]] = [useConflictCounts().get(id), useMemoryDraft(undefined)];
  const [{ memory }, { search }] = [useParams(), useLocation()];
  const home = paths.store(id);
  const tabs = [
    { name: 'Memories', to: home + (memory ? search : ''), end: !memory },
    { name: 'Changes', to: `${home}/changes` },
    { name: <>Conflicts {conflicts && <Badge tone="warning">{conflicts}</Badge>}</>, to: paths.conflicts(id) },
  ];
  return (
    <Page
      layout="fill"
      title={store?.name ?? 'Store'}
      trail={[{ name: 'Memory', to: paths.stores }]}
      status={store?.archived_at && <Badge>Archived, read-only</Badge>}
      tabs={store && tabs}
      actions={
        <div className={styles.actions} data-minor={memory !== undefined}>
          {(mayWrite || draft) && (
            <LinkButton icon={Plus} to={`${home}/new`}>
              {draft ? 'Continue new memory' : 'New memory'}
            </LinkButton>
          )}
          {store && <StoreActions store={store} />}
        </div>
      }
    >
      <Loaded query={query}>{() => <Outlet key={id} />}</Loaded>
    </Page>
  );
}
