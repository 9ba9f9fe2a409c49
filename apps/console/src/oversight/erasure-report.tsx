import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { describeHow, plural, type ErasureReport, type Occurrence, type Recipients } from '#libs/contract';
import { nameOf } from '../team/lookups.js';
import { Badge, Button, Card, harnessName, Notice, Table, Who, type Column } from '../ui/index.js';
import { labelOf, shortWordsOf, useNames } from './audit-words.js';

const PLACES = new Map(
  Object.entries({
    memory_conflicts: 'Conflict',
    memory_versions: 'Versions of the memory',
    memories: 'Memory',
    memory_stores: 'Store',
    memory_links: 'Link',
    session_events: 'Transcript of the session',
    work_notes: 'Work notes of the session',
    sessions: 'Session',
    handoffs: 'Handoff',
    search_documents: 'Search index of',
    handoff_receipts: 'Briefing of the session',
    projects: 'Project',
    agent_versions: 'Agent',
    environments: 'Environment',
    work_items: 'Work item',
    capture_reports: 'Capture report of',
    probe_results: 'Readiness checks of',
    credentials: 'Key',
    members: 'Member',
    invitations: 'Invitation',
    group_rules: 'Group rule',
    workspaces: 'Workspace',
    workspace_secrets: 'Name of a secret in',
    workspace_revisions: 'Revision',
    audit_entries: 'Audit entry',
  }),
);

function Named({ kind, id }: { kind: string; id: string }): ReactNode {
  return (
    <>
      {kind} <code title={id}>{shortWordsOf(id, useNames())}</code>
    </>
  );
}

const OCCURRENCES: Column<Occurrence>[] = [
  {
    name: 'Place',
    cell: ({ place, id, erasable }) => (
      <>
        <Named kind={PLACES.get(place) ?? labelOf(place)} id={id} />{' '}
        {!erasable && <Badge tone="warning">Cannot be erased</Badge>}
      </>
    ),
  },
  { name: 'Fields', cell: ({ fields }) => <span className="muted truncate">{fields.map(labelOf).join(', ')}</span> },
  { name: 'Records', cell: ({ rows }) => rows, numeric: true },
];

const PEOPLE: Column<Recipients['people'][number]>[] = [
  { name: 'Person', cell: (person) => <Who email={nameOf(person)} /> },
  { name: 'How', cell: ({ how }) => <span className="muted">{describeHow(how)}</span> },
];

const SESSIONS: Column<Recipients['sessions'][number]>[] = [
  {
    name: 'Session',
    cell: ({ id, harness, open_to_workspace: isOpen }) => (
      <>
        <Named kind={harnessName(harness)} id={id} /> {isOpen && <Badge tone="warning">Open to its workspace</Badge>}
      </>
    ),
  },
  { name: 'Owner', cell: ({ owner }) => nameOf({ email: owner }) },
  { name: 'How', cell: ({ how }) => <span className="muted">{describeHow(how)}</span> },
];

const LINKS: Column<Recipients['links'][number]>[] = [
  {
    name: 'Link',
    cell: ({ memory_store_id: id }) => <Named kind="A link of the store" id={id} />,
  },
];

function Part<Row>({ label, rows, columns }: { label: string; rows: Row[]; columns: Column<Row>[] }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <>
      <h3>{label}</h3>
      <Card flush>
        <Table label={label} rows={rows} keyOf={(row) => JSON.stringify(row)} columns={columns} />
      </Card>
    </>
  );
}

function download(report: ErasureReport): void {
  const href = URL.createObjectURL(new Blob([JSON.stringify(report, null, 2)], { type: 'application/json' }));
  Object.assign(document.createElement('a'), { href, download: 'erasure-report.json' }).click();
  URL.revokeObjectURL(href);
}

function Outcome({ report: { erasure, rows } }: { report: ErasureReport }): ReactNode {
  if (erasure?.state === 'finished')
    return (
      <Notice tone="success">Erased and kept out. Download this report now, since it cannot be made again.</Notice>
    );
  if (erasure) return <Notice tone="warning">Copies of it were still being made. Erase it again.</Notice>;
  if (rows === 0) return <Notice tone="success">The string occurs nowhere.</Notice>;
  return <Notice tone="warning">Found in {plural(rows, 'record')}. Nothing is erased yet.</Notice>;
}

export function Report({ report, action }: { report: ErasureReport; action: ReactNode }): ReactNode {
  const { people, sessions, links } = report.recipients;
  const actions = (
    <>
      {report.rows > 0 && (
        <Button icon={Download} onClick={() => download(report)}>
          Download report
        </Button>
      )}
      {action}
    </>
  );
  return (
    <Card title="Report" actions={actions}>
      <Outcome report={report} />
      <Part label="Where it was found" rows={report.occurrences} columns={OCCURRENCES} />
      <Part label="Who may have seen it" rows={people} columns={PEOPLE} />
      <Part label="Sessions that have had it" rows={sessions} columns={SESSIONS} />
      <Part label="Git history that may hold it" rows={links} columns={LINKS} />
      {report.rows > 0 && (
        <small className="muted">
          This is who is on record. Any member of a workspace could have read its memory.
          {report.truncated && ' These lists are cut short. An erasure reaches every place all the same.'}
        </small>
      )}
    </Card>
  );
}
