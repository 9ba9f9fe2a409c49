import { Flame, ListChecks, RefreshCw } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Check, Readiness } from '#libs/contract';
import { useAction, useApi, useGet } from '../../api/hooks.js';
import { Badge, Button, Card, Empty, Loaded, Notice, Table, Time } from '../../ui/index.js';
import { useWorkspaceRoute } from '../queries.js';
import { Embeddings } from './embeddings.js';
import { FAILURES } from './failures.js';
import { Models } from './models.js';

const KINDS: Record<string, string> = {
  requires: 'Probe',
  models: 'Model key',
  stores: 'Store',
  embedding: 'Embeddings',
};

export function ReadinessTab(): ReactNode {
  const [api, path] = [useApi(), useWorkspaceRoute()];
  const query = useGet<Readiness>(`${path}/readiness`);
  const check = useAction(() => api.get(`${path}/readiness`, { refresh: true }));
  const prewarm = useAction(
    () => api.post(`${path}/prewarm`),
    'A worker will run the checks, and go on with any embeddings that wait',
  );
  const actions = (
    <>
      <Button icon={Flame} busy={prewarm.isPending} onClick={() => prewarm.mutate()}>
        Prewarm
      </Button>
      <Button icon={RefreshCw} busy={check.isPending} onClick={() => check.mutate()}>
        Check again
      </Button>
    </>
  );
  return (
    <>
      {query.data && <Verdict {...query.data} />}
      <Card flush title="Checks" description="What must hold before a hosted session starts." actions={actions}>
        <Loaded query={query}>{({ checks }) => <Checks checks={checks ?? []} />}</Loaded>
      </Card>
      <Models />
      <Embeddings />
    </>
  );
}

function Verdict({ ready, checked_at }: Readiness): ReactNode {
  return (
    <Notice tone={ready ? 'success' : 'warning'}>
      <strong>{ready ? 'Ready.' : 'Not ready.'}</strong>{' '}
      {ready ? 'No check fails.' : 'Hosted sessions cannot start. Attached sessions are not held up.'} Checked{' '}
      <Time at={checked_at} />.
    </Notice>
  );
}

function Checks({ checks }: { checks: Check[] }): ReactNode {
  if (checks.length === 0) {
    return (
      <Empty icon={ListChecks} title="Nothing to check">
        List the databases and services that agents need under <code>requires</code> in the descriptor.
      </Empty>
    );
  }
  const subject = ({ name, field, failure }: Check): ReactNode => (
    <>
      <strong>{name ?? (field || 'The descriptor')}</strong>
      {failure && <div className="muted">{FAILURES[failure]}</div>}
    </>
  );
  return (
    <Table
      label="Checks"
      rows={checks}
      keyOf={({ field }) => field}
      columns={[
        { name: 'Check', cell: subject },
        { name: 'Kind', cell: ({ field }) => KINDS[field.split('.')[0] ?? ''] },
        {
          name: 'Result',
          cell: ({ failure }) => <Badge tone={failure ? 'danger' : 'success'}>{failure ? 'Failed' : 'Passed'}</Badge>,
        },
      ]}
    />
  );
}
