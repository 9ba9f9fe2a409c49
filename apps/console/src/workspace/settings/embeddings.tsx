import type { ReactNode } from 'react';
import type { EmbeddingStatus } from '#libs/contract';
import { useGet } from '../../api/hooks.js';
import { Badge, Card, Facts, formatCount, Loaded, Notice, Time } from '../../ui/index.js';
import { useWorkspaceRoute } from '../queries.js';
import { FAILURES } from './failures.js';

const EVERY_MS = 10_000;
const STATES = {
  off: <Badge>Off</Badge>,
  indexing: (
    <Badge tone="accent" live>
      Indexing
    </Badge>
  ),
  reindexing: (
    <Badge tone="warning" live>
      Indexing again
    </Badge>
  ),
  ready: <Badge tone="success">Up to date</Badge>,
};

export function Embeddings(): ReactNode {
  const query = useGet<EmbeddingStatus>(`${useWorkspaceRoute()}/embeddings`, undefined, { every: EVERY_MS });
  return (
    <Card title="Embeddings" actions={query.data && STATES[query.data.state]}>
      <Loaded query={query}>{(status) => <Progress {...status} />}</Loaded>
    </Card>
  );
}

function Progress({ state, model, memories, failure, retry_at, pgvector, scan_limit }: EmbeddingStatus): ReactNode {
  if (state === 'off') {
    return (
      <p className="muted">
        Memory is searched by words alone. To find it by meaning too, add <code>embedding</code> to the descriptor.
      </p>
    );
  }
  const { embedded, total, pending, refused } = memories;
  return (
    <>
      <Facts
        facts={{
          Model: model,
          Memories: `${formatCount(embedded)} of ${formatCount(total)} embedded`,
          Waiting: pending > 0 && formatCount(pending),
          Refused: refused > 0 && `${formatCount(refused)}, which are found by words alone`,
          'Next try': retry_at && <Time at={retry_at} />,
        }}
      />
      {failure && <Notice tone="warning">The last call to the model failed. {FAILURES[failure]}</Notice>}
      {total > scan_limit && !pgvector && (
        <Notice>
          Without pgvector, only a store’s newest {formatCount(scan_limit)} memories are compared by meaning.
        </Notice>
      )}
    </>
  );
}
