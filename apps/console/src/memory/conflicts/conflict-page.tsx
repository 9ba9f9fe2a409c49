import { CircleCheck } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import type { ConflictComparison } from '#libs/contract';
import { useGet } from '../../api/hooks.js';
import { usePaths } from '../../shell/viewer.js';
import { Card, Command, Empty, Loaded, Page } from '../../ui/index.js';
import { conflictUrl, useIsGone, useStoreId, useTrail } from '../store.js';
import { reasonFor } from './reason.js';
import { Resolver, useMergeDraft } from './resolver.js';

export function ConflictPage(): ReactNode {
  const [store, paths, navigate, { conflict: id = '' }] = [useStoreId(), usePaths(), useNavigate(), useParams()];
  const [query, merging] = [useGet<ConflictComparison>(conflictUrl(store, id)), useMergeDraft(id)];
  const [[merged], { data }, isResolved] = [merging, query, useIsGone(query)];
  return (
    <Page
      title={data ? `Conflict in ${data.path.slice(1)}` : 'Conflict'}
      description={data && `${reasonFor(data)}, so this write was refused.`}
      trail={[...useTrail(), { name: 'Conflicts', to: paths.conflicts(store) }]}
    >
      {isResolved ? (
        <>
          <Empty icon={CircleCheck} title="This conflict is not open">
            Someone may have resolved it already.
          </Empty>
          {merged && (
            <Card title="Your merged text, which was not saved">
              <Command>{merged.text}</Command>
            </Card>
          )}
        </>
      ) : (
        <Loaded query={query}>
          {(conflict) => (
            <Resolver
              key={id}
              conflict={conflict}
              merging={merging}
              onResolved={() => void navigate(paths.conflicts(store))}
            />
          )}
        </Loaded>
      )}
    </Page>
  );
}
