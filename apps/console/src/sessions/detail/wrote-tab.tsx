import { Forward, PenLine, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { route, type Handoff, type MemoryVersion } from '#libs/contract';
import { ApiError } from '../../api/client.js';
import { useList } from '../../api/hooks.js';
import { useStores } from '../../api/lookups.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import { Badge, Button, Card, Empty, Loaded, More, Table, Time, useShow, type Column } from '../../ui/index.js';
import { useMayChange } from '../session.js';
import { useOpened } from './context.js';
import { Pane } from './pane.js';
import { RevertDialog } from './revert-dialog.js';

const OPERATIONS = {
  created: <Badge tone="success">Created</Badge>,
  modified: <Badge tone="accent">Edited</Badge>,
  deleted: <Badge tone="danger">Deleted</Badge>,
};

export function WroteTab(): ReactNode {
  return (
    <Pane label="What it wrote">
      <Versions />
      <Handoffs />
    </Pane>
  );
}

function Versions(): ReactNode {
  const [{ session }, { can }, paths, show, stores] = [
    useOpened(),
    useViewer(),
    usePaths(),
    useShow(),
    useStores().data,
  ];
  const versions = useList<MemoryVersion>(route`/v1/memory_writers/${session.id}/versions`);
  const mayRevert = (useMayChange(session) || can('memory.administer')) && Boolean(versions.data?.length);
  const revert = (
    <Button icon={Undo2} onClick={() => show(<RevertDialog sessionId={session.id} />)}>
      Revert…
    </Button>
  );
  const columns: Column<MemoryVersion>[] = [
    {
      name: 'Memory',
      cell: (one) => (
        <Link to={paths.version(one.memory_store_id, one.memory_id, one.id)}>{one.path ?? 'Redacted'}</Link>
      ),
    },
    { name: 'Change', cell: ({ operation }) => OPERATIONS[operation] },
    { name: 'Store', cell: ({ memory_store_id: store }) => stores?.find(({ id }) => id === store)?.name },
    { name: 'Written', cell: ({ created_at: at }) => <Time at={at} /> },
  ];
  // The server knows a writer only by its versions.
  const wroteNone = versions.error instanceof ApiError && versions.error.status === 404;
  return (
    <Card flush title="Memories" actions={mayRevert && revert}>
      <Loaded
        query={wroteNone ? { ...versions, data: [], error: null } : versions}
        empty={<Empty icon={PenLine} title="It wrote no memory" />}
      >
        {(rows) => <Table label="Memories written" {...{ rows, columns }} keyOf={({ id }) => id} />}
      </Loaded>
      <More list={versions} />
    </Card>
  );
}

function standingOf({ state, accepted_by_user: holder, to_user_email: recipient }: Handoff): string {
  if (holder) return `Taken by ${holder.email}`;
  if (state === 'open') return `Waits for ${recipient ?? 'anyone'}`;
  return state === 'expired' ? 'Expired' : 'Cancelled';
}

function Handoffs(): ReactNode {
  const paths = usePaths();
  const handoffs = useList<Handoff>('/v1/handoffs', { from_session_id: useOpened().session.id });
  const columns: Column<Handoff>[] = [
    {
      name: 'Handoff',
      cell: ({ id, title, automatic }) => (
        <>
          <Link to={paths.handoff(id)}>{title}</Link> {automatic && <Badge>Automatic</Badge>}
        </>
      ),
    },
    { name: 'State', cell: (handoff) => <span className="truncate">{standingOf(handoff)}</span> },
    { name: 'Left', cell: ({ as_of: at }) => <Time at={at} /> },
  ];
  return (
    <Card flush title="Handoffs">
      <Loaded query={handoffs} empty={<Empty icon={Forward} title="It left no handoff that you may see" />}>
        {(rows) => <Table label="Handoffs left" {...{ rows, columns }} keyOf={({ id }) => id} />}
      </Loaded>
      <More list={handoffs} />
    </Card>
  );
}
