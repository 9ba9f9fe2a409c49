import { Activity, SearchX } from 'lucide-react';
import type { ReactNode } from 'react';
import type { CaptureHealth, HarnessHealth } from '#libs/contract';
import { useAll } from '../api/hooks.js';
import { pathsIn } from '../paths.js';
import { useViewer } from '../shell/viewer.js';
import { nameOf, useIsAdmin } from '../team/lookups.js';
import { When } from '../team/parts.js';
import {
  Badge,
  Card,
  Checkbox,
  Empty,
  FilterField,
  formatCount,
  harnessName,
  LinkButton,
  Loaded,
  Notice,
  Page,
  Segments,
  Table,
  Time,
  useFilters,
  type Column,
} from '../ui/index.js';
import { problemsOf } from './diagnosis.js';
import styles from './oversight.module.css';

const EVERY_MS = 30_000;
const SCOPES = [
  { value: 'all', name: 'Everyone’s' },
  { value: 'mine', name: 'Mine' },
];

function Count({ count, word, at }: { count: number; word: string; at: string | null }): ReactNode {
  if (!at) return <span className="muted">0</span>;
  return (
    <>
      <strong>{formatCount(count)}</strong>
      <span className="muted">
        , {word} <Time at={at} />
      </span>
    </>
  );
}

const COLUMNS: Column<HarnessHealth>[] = [
  { name: 'Harness', cell: ({ harness }) => harnessName(harness) },
  { name: 'Last delivery', cell: (health) => <When at={health.last_delivery_at} /> },
  {
    name: 'Waiting',
    numeric: true,
    cell: (health) => <Count count={health.waiting_events} word="the oldest" at={health.oldest_waiting_at} />,
  },
  {
    name: 'Dropped',
    numeric: true,
    cell: (health) => <Count count={health.dropped} word="the last" at={health.last_drop_at} />,
  },
];

function Machine({ machine }: { machine: CaptureHealth }): ReactNode {
  const problems = problemsOf(machine);
  const { state = 'Healthy', tone = 'success' } = problems[0] ?? {};
  const description = (
    <>
      {nameOf(machine.member)} · client {machine.client_version} · reported <Time at={machine.reported_at} />
    </>
  );
  return (
    <Card flush title={machine.name} description={description} actions={<Badge tone={tone}>{state}</Badge>}>
      {problems.length > 0 && (
        <div className={styles.advice}>
          {problems.map(({ state, tone, what, remedy, command }) => (
            <Notice key={state} tone={tone}>
              {what} {remedy}{' '}
              {command && (
                <>
                  <code className="nowrap">{command}</code> there.
                </>
              )}
            </Notice>
          ))}
        </div>
      )}
      <div className={styles.harnesses}>
        <Table
          label={`Harnesses of ${machine.name}`}
          rows={machine.harnesses}
          keyOf={({ harness }) => harness}
          columns={COLUMNS}
        />
      </div>
    </Card>
  );
}

function Machines({ machines }: { machines: CaptureHealth[] }): ReactNode {
  if (machines.length === 0) return <Empty icon={SearchX} title="No machine matches" />;
  const rank = (machine: CaptureHealth): number => Number(problemsOf(machine).every(({ tone }) => tone === 'neutral'));
  return machines
    .toSorted(
      (a, b) =>
        rank(a) - rank(b) || a.member.email.localeCompare(b.member.email) || b.reported_at.localeCompare(a.reported_at),
    )
    .map((machine) => <Machine key={machine.member.id + machine.id} machine={machine} />);
}

function NoMachines(): ReactNode {
  const { workspace } = useViewer();
  const connect = workspace && <LinkButton to={pathsIn(workspace.name).connect}>Connect an agent</LinkButton>;
  return (
    <Empty icon={Activity} title="No machine has reported yet" action={connect}>
      A machine appears here once it has recorded a session.
    </Empty>
  );
}

export function CapturePage(): ReactNode {
  const isAdmin = useIsAdmin();
  const [{ q, scope, only }, filter] = useFilters({ q: '', scope: isAdmin ? 'all' : 'mine', only: '' });
  const machines = useAll<CaptureHealth>('/v1/capture_health', { scope }, { every: EVERY_MS });
  const matches = (machine: CaptureHealth): boolean =>
    (!only || problemsOf(machine).length > 0) &&
    [machine.name, machine.member.email, ...machine.harnesses.map(({ harness }) => harnessName(harness))].some((text) =>
      text.toLowerCase().includes(q.trim().toLowerCase()),
    );
  return (
    <Page title="Capture health" description="What each machine last said about recording its agents’ sessions.">
      <div className="row">
        <FilterField label="Filter machines" value={q} onChange={(q) => filter({ q })} />
        {isAdmin && <Segments label="Whose" value={scope} options={SCOPES} onChange={(scope) => filter({ scope })} />}
        <Checkbox
          label="Only those in trouble"
          checked={only !== ''}
          onChange={({ target }) => filter({ only: target.checked ? 'trouble' : '' })}
        />
      </div>
      <Loaded query={machines} empty={<NoMachines />}>
        {(all) => <Machines machines={all.filter(matches)} />}
      </Loaded>
    </Page>
  );
}
