import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { describeRetention, type Descriptor, type RetentionReport } from '#libs/contract';
import { useApi } from '../../api/hooks.js';
import { usePaths } from '../../shell/viewer.js';
import { Button, Card, Confirm, formatCount, Loaded, Table, toast, useShow } from '../../ui/index.js';
import { describePeriod } from '../period.js';
import { descriptorOf, useActiveRevision, useRetentionDue, useWorkspaceRoute } from '../queries.js';

const KINDS = [
  { key: 'sessions', name: 'Sessions', rule: 'From their last change. Never an open one, or one whose handoff waits.' },
  { key: 'expired_memories', name: 'Expired memories', rule: 'From when they expired. Their history stays.' },
  { key: 'memory_versions', name: 'Memory versions', rule: 'From when they were replaced. Never the current one.' },
  { key: 'revisions', name: 'Revisions', rule: 'Never one that a session can resume on.' },
] as const;
type Kind = (typeof KINDS)[number];

export function RetentionTab(): ReactNode {
  const [due, active] = [useRetentionDue(), useActiveRevision()];
  const [show, paths] = [useShow(), usePaths()];
  const counts = due.data && describeRetention(due.data);
  return (
    <Card
      flush
      title="Retention"
      description={
        <>
          Set under <code>retention</code> in the <Link to={paths.settings}>descriptor</Link>. What is due is deleted
          every hour.
        </>
      }
      actions={
        <Button icon={Trash2} disabled={!counts} onClick={() => show(<RunDialog counts={counts ?? ''} />)}>
          Run now
        </Button>
      }
    >
      <Loaded query={active}>
        {(revision) => (
          <Loaded query={due}>{(report) => <Policy report={report} descriptor={descriptorOf(revision)} />}</Loaded>
        )}
      </Loaded>
    </Card>
  );
}

function Policy({
  report,
  descriptor: { retention = {} },
}: {
  report: RetentionReport;
  descriptor: Descriptor;
}): ReactNode {
  const keptFor = ({ key }: Kind): string =>
    key === 'revisions'
      ? `Keeps the latest ${retention.revisions ?? 50}`
      : `Keeps for ${retention[key] ? describePeriod(retention[key]) : 'ever'}`;
  return (
    <Table
      label="Retention"
      rows={[...KINDS]}
      keyOf={({ key }) => key}
      columns={[
        {
          name: 'What',
          cell: ({ name, rule }) => (
            <>
              <strong>{name}</strong>
              <div className="muted">
                <small>{rule}</small>
              </div>
            </>
          ),
        },
        { name: 'Policy', cell: keptFor },
        { name: 'Due now', numeric: true, cell: ({ key }) => formatCount(report[key]) },
      ]}
    />
  );
}

function RunDialog({ counts }: { counts: string }): ReactNode {
  const [api, path] = [useApi(), useWorkspaceRoute()];
  async function run(): Promise<void> {
    const report = await api.post<RetentionReport>(`${path}/retention`, { dry_run: false });
    toast(`Deleted ${describeRetention(report) || 'nothing'}${report.finished ? '' : '. More is due: run it again'}`);
  }
  return (
    <Confirm
      title="Run retention now?"
      description={`This deletes ${counts} for good.`}
      action="Delete"
      onSubmit={run}
    />
  );
}
