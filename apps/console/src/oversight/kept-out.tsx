import { EyeOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { plural, route, type Erasure } from '#libs/contract';
import { useAll, useApi } from '../api/hooks.js';
import { Lead } from '../team/parts.js';
import {
  Badge,
  Button,
  Card,
  Confirm,
  Empty,
  formatMoment,
  Loaded,
  Table,
  useShow,
  Who,
  type Column,
} from '../ui/index.js';
import { shortWordsOf, useNames } from './audit-words.js';

const FLAWS = {
  finished: undefined,
  unfinished: { name: 'Unfinished', remedy: 'Copies may remain. Erase the string again.' },
  unreadable: {
    name: 'Unreadable',
    remedy: 'The master key has changed, so it keeps nothing out. Lift it and erase again.',
  },
};

function Entry({ erasure }: { erasure: Erasure }): ReactNode {
  const flaw = FLAWS[erasure.state];
  return (
    <Lead
      mark={<EyeOff />}
      name={plural(erasure.length, 'character')}
      badge={flaw && <Badge tone="warning">{flaw.name}</Badge>}
    >
      {flaw?.remedy ?? `Erased ${formatMoment(erasure.created_at)}`}
    </Lead>
  );
}

function Lift({ erasure }: { erasure: Erasure }): ReactNode {
  const [api, show] = [useApi(), useShow()];
  const confirm = (
    <Confirm
      title={`Let this string of ${plural(erasure.length, 'character')} in again?`}
      description="What was erased stays so. But a machine that still has the string can store it again."
      action="Lift"
      onSubmit={() => api.delete(route`/v1/erasures/${erasure.id}`)}
    />
  );
  return (
    <Button variant="quiet" onClick={() => show(confirm)}>
      Lift
    </Button>
  );
}

export function KeptOut(): ReactNode {
  const names = useNames();
  const columns: Column<Erasure>[] = [
    { name: 'String', cell: (erasure) => <Entry erasure={erasure} /> },
    { name: 'By', cell: ({ created_by }) => <Who email={shortWordsOf(created_by, names)} /> },
    { cell: (erasure) => <Lift erasure={erasure} /> },
  ];
  return (
    <Card flush title="Kept out" description="Masked whenever they arrive again. Only a keyed hash of each is stored.">
      <Loaded query={useAll<Erasure>('/v1/erasures')} empty={<Empty title="No string is kept out" />}>
        {(rows) => <Table label="Kept out" rows={rows} keyOf={({ id }) => id} columns={columns} />}
      </Loaded>
    </Card>
  );
}
