import { Forward, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Handoff } from '#libs/contract';
import { useList } from '../api/hooks.js';
import { useProjects } from '../api/lookups.js';
import { usePaths, useViewer } from '../shell/viewer.js';
import { Card, Empty, LinkButton, Loaded, More, Page, Segments, Select, Table, Time, useFilters } from '../ui/index.js';
import { HandoffMenu } from './actions.js';
import styles from './handoffs.module.css';
import { Party, Recipient, StateBadge, STATES, titleOf } from './standing.js';

const REFRESH_MS = 15_000;
const BOXES = [
  { value: 'all', name: 'All' },
  { value: 'inbox', name: 'Inbox' },
  { value: 'sent', name: 'Sent' },
];
const STATE_OPTIONS = [
  { value: '', name: 'Any state' },
  ...Object.entries(STATES).map(([value, { name }]) => ({ value, name })),
];

export function HandoffsPage(): ReactNode {
  const [{ can }, paths] = [useViewer(), usePaths()];
  const [{ box, state, project }, change] = useFilters({ box: 'all', state: '', project: '' });
  const query = { box: box === 'all' ? undefined : box, state, project_id: project };
  const handoffs = useList<Handoff>('/v1/handoffs', query, { every: REFRESH_MS, keep: true });
  const projects = (useProjects().data ?? []).map(({ id, name }) => ({ value: id, name }));
  const compose = can('handoff.use') && (
    <LinkButton variant="primary" icon={Plus} to={`${paths.handoffs}/new`}>
      New handoff
    </LinkButton>
  );
  const empty = (
    <Empty icon={Forward} title={Object.values(query).some(Boolean) ? 'No handoff matches' : 'No handoffs yet'}>
      Every recorded session leaves one for the next, and anyone can write one for a teammate.
    </Empty>
  );
  return (
    <Page title="Handoffs" description="Notes on unfinished work. Exactly one session receives each." actions={compose}>
      <div className="row">
        <Segments label="Box" options={BOXES} value={box} onChange={(value) => change({ box: value })} />
        <Select
          label="State"
          bare
          options={STATE_OPTIONS}
          value={state}
          onChange={({ target }) => change({ state: target.value })}
        />
        <Select
          label="Project"
          bare
          options={[{ value: '', name: 'Any project' }, ...projects]}
          value={project}
          onChange={({ target }) => change({ project: target.value })}
        />
      </div>
      <Card flush>
        <Loaded query={handoffs} empty={empty}>
          {(rows) => <HandoffsTable handoffs={rows} />}
        </Loaded>
        <More list={handoffs} />
      </Card>
    </Page>
  );
}

function HandoffsTable({ handoffs }: { handoffs: Handoff[] }): ReactNode {
  const [paths, projects] = [usePaths(), useProjects().data];
  const detailsOf = ({ automatic, project_id: projectId, branch }: Handoff): string =>
    [automatic ? 'Baton' : 'Written', projects?.find(({ id }) => id === projectId)?.name, branch]
      .filter(Boolean)
      .join(' · ');
  const subject = (handoff: Handoff): ReactNode => (
    <>
      <Link to={paths.handoff(handoff.id)} className="truncate" title={handoff.title}>
        {titleOf(handoff)}
      </Link>
      <small className="muted truncate">{detailsOf(handoff)}</small>
    </>
  );
  return (
    <Table
      label="Handoffs"
      rows={handoffs}
      keyOf={({ id }) => id}
      columns={[
        { name: 'Handoff', cell: subject },
        { name: 'State', cell: (handoff) => <StateBadge handoff={handoff} /> },
        { name: 'From', cell: ({ from_user: from }) => <Party email={from.email} /> },
        {
          name: 'To',
          cell: (handoff) => (
            <span className={styles.to}>
              <Recipient handoff={handoff} />
            </span>
          ),
        },
        { name: 'Left', cell: ({ as_of: at }) => <Time at={at} /> },
        { cell: (handoff) => <HandoffMenu handoff={handoff} /> },
      ]}
    />
  );
}
