import { Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { shortId, type Revision } from '#libs/contract';
import { usePaths } from '../../shell/viewer.js';
import { Badge, Button, Card, formatCount, Loaded, Table, Time, useShow, Who } from '../../ui/index.js';
import { descriptorOf, useRevisions } from '../queries.js';
import { changedParts } from './changes.js';
import { RollbackDialog } from './rollback.js';

export function HistoryTab(): ReactNode {
  return (
    <Card
      flush
      title="Revisions"
      description="From the active one back. A session pins the one that was active when it began."
    >
      <Loaded query={useRevisions()}>{(revisions) => <History revisions={revisions} />}</Loaded>
    </Card>
  );
}

function summaryOf(revision: Revision, below: Revision | undefined): string {
  if (!below) return 'Earliest revision';
  return `Changed ${changedParts({ from: descriptorOf(below), to: descriptorOf(revision) }).join(', ')}`;
}

function History({ revisions }: { revisions: Revision[] }): ReactNode {
  const [paths, show] = [usePaths(), useShow()];
  const [active] = revisions;
  const name = (revision: Revision): ReactNode => (
    <>
      <Link to={paths.revision(revision.id)}>{summaryOf(revision, revisions[revisions.indexOf(revision) + 1])}</Link>{' '}
      {revision.active && <Badge tone="success">Active</Badge>}
      <small className="truncate muted">
        <code>{shortId(revision.id)}</code>
      </small>
    </>
  );
  const rollBack = (revision: Revision): ReactNode =>
    active &&
    !revision.active && (
      <Button
        variant="quiet"
        icon={Undo2}
        aria-label={`Roll back to ${shortId(revision.id)}`}
        onClick={() => show(<RollbackDialog {...{ revision, active }} />)}
      >
        Roll back
      </Button>
    );
  return (
    <Table
      label="Revisions"
      rows={revisions}
      keyOf={({ id }) => id}
      columns={[
        { name: 'Revision', cell: name },
        { name: 'By', cell: ({ activated_by: by }) => by && <Who email={by.email} /> },
        { name: 'Activated', cell: ({ activated_at }) => <Time at={activated_at} /> },
        { name: 'Sessions', numeric: true, cell: ({ session_count }) => formatCount(session_count) },
        { cell: rollBack },
      ]}
    />
  );
}
