import { Download, ScrollText, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AuditEntry, Query } from '#libs/contract';
import { withFilters } from '../api/client.js';
import { useList } from '../api/hooks.js';
import { nameOf, useMembers } from '../team/lookups.js';
import {
  Button,
  Card,
  Empty,
  ExternalButton,
  formatMoment,
  Loaded,
  More,
  Page,
  Select,
  Table,
  TextField,
  useFilters,
  useShow,
  Who,
  type Column,
} from '../ui/index.js';
import { EntryDialog } from './audit-entry.js';
import { TOPICS } from './audit-sentences.js';
import { actorOf, Sentence, shortWordsOf, SYSTEM_ACTORS, useNames, type Names } from './audit-words.js';
import styles from './oversight.module.css';

const UNFILTERED = { action: '', actor: '', subject: '', since: '', until: '' };
type Filters = typeof UNFILTERED;

const toOptions = (entries: Iterable<[string, string]>) => Array.from(entries, ([value, name]) => ({ value, name }));

/** In the browser's time zone. What is not a date goes as it is, for the server to refuse. */
const momentOf = (day: string, time: string): string => (new Date(`${day}T${time}`).toJSON() as string | null) ?? day;

function queryOf({ action, actor, subject, since, until }: Filters): Query {
  return {
    action,
    actor,
    subject_id: subject,
    'created_at[gte]': since && momentOf(since, '00:00'),
    'created_at[lte]': until && momentOf(until, '23:59:59.999'),
  };
}

function FilterRow({ names }: { names: Names }): ReactNode {
  const [filters, filter] = useFilters(UNFILTERED);
  const members = (useMembers().data ?? []).map((member): [string, string] => [member.id, nameOf(member)]);
  const change = (name: keyof Filters) => (event: { target: { value: string } }) =>
    filter({ [name]: event.target.value });
  return (
    <div className="row">
      <Select
        bare
        label="Topic"
        value={filters.action}
        onChange={change('action')}
        options={toOptions([['', 'Every topic'], ...Object.entries(TOPICS)])}
      />
      <Select
        bare
        label="Actor"
        value={filters.actor}
        onChange={change('actor')}
        options={toOptions([['', 'By anyone'], ...members, ...SYSTEM_ACTORS])}
      />
      <div className="row">
        <TextField bare label="First day" type="date" value={filters.since} onChange={change('since')} />
        <span className="muted">to</span>
        <TextField bare label="Last day" type="date" value={filters.until} onChange={change('until')} />
      </div>
      {filters.subject && (
        <span>
          About <strong>{shortWordsOf(filters.subject, names)}</strong>
        </span>
      )}
      {Object.values(filters).some(Boolean) && (
        <Button variant="quiet" icon={X} onClick={() => filter(UNFILTERED)}>
          Clear filters
        </Button>
      )}
    </div>
  );
}

function Entries({ entries, names }: { entries: AuditEntry[]; names: Names }): ReactNode {
  const show = useShow();
  const columns: Column<AuditEntry>[] = [
    {
      name: 'What happened',
      cell: (entry) => (
        <button type="button" className={styles.sentence} onClick={() => show(<EntryDialog entry={entry} />)}>
          <Sentence entry={entry} names={names} />
        </button>
      ),
    },
    { name: 'By', cell: (entry) => <Who email={actorOf(entry)} /> },
    { name: 'When', cell: (entry) => <span className="muted">{formatMoment(entry.created_at)}</span> },
  ];
  return <Table label="Audit log" rows={entries} keyOf={({ id }) => id} columns={columns} />;
}

export function AuditPage(): ReactNode {
  const query = queryOf(useFilters(UNFILTERED)[0]);
  const [entries, names] = [useList<AuditEntry>('/v1/audit', query), useNames()];
  const exports = Object.entries({ csv: 'Export CSV', jsonl: 'Export JSON Lines' }).map(([format, name]) => (
    <ExternalButton key={format} icon={Download} download href={withFilters('/v1/audit/export', { ...query, format })}>
      {name}
    </ExternalButton>
  ));
  return (
    <Page
      title="Audit log"
      description="Who changed access or settings, deleted something, or read another’s session."
      actions={entries.data && exports}
    >
      <FilterRow names={names} />
      <Card flush>
        <Loaded query={entries} empty={<Empty icon={ScrollText} title="No entry matches" />}>
          {(rows) => <Entries entries={rows} names={names} />}
        </Loaded>
        <More list={entries} />
      </Card>
    </Page>
  );
}
