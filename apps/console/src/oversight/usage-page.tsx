import { ChartColumn } from 'lucide-react';
import type { ReactNode } from 'react';
import { route, totalTokens, type DailyUsage, type Descriptor, type Tenant, type UsageShare } from '#libs/contract';
import { useAll, useGet } from '../api/hooks.js';
import { BarChart } from '../content/bar-chart.js';
import { sum } from '../numbers.js';
import { useWorkspace } from '../shell/viewer.js';
import { nameOf } from '../team/lookups.js';
import {
  Card,
  Empty,
  formatBytes,
  formatCompact,
  formatCount,
  Loaded,
  Page,
  Segments,
  useFilters,
} from '../ui/index.js';
import { Gauge, Quota } from './gauge.js';
import styles from './oversight.module.css';
import { divide, foldSmallest, KINDS, lastDays, perDay, type Series } from './usage-series.js';

const PERIODS = ['7', '30', '90'].map((value) => ({ value, name: `${value} days` }));
const DIVISIONS = [
  { value: 'model', name: 'Model' },
  { value: 'person', name: 'Person' },
  { value: 'kind', name: 'Kind' },
];

function Figures({ figures }: { figures: Record<string, number> }): ReactNode {
  return (
    <dl className={styles.figures}>
      {Object.entries(figures).map(([name, count]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd title={formatCount(count)}>{formatCompact(count)}</dd>
        </div>
      ))}
    </dl>
  );
}

function Ranking({ title, series }: { title: string; series: Series[] }): ReactNode {
  const total = sum(series.flatMap(({ values }) => values));
  return (
    <Card title={title}>
      {series.map(({ name, values }) => (
        <Gauge key={name} name={name} part={sum(values) / total}>
          {formatCompact(sum(values))}
        </Gauge>
      ))}
    </Card>
  );
}

function Tokens({ days, totals, shares }: { days: string[]; totals: DailyUsage[]; shares: UsageShare[] }): ReactNode {
  const [{ by }, filter] = useFilters({ by: 'model' });
  const inAll = (count?: (day: DailyUsage) => number): number => sum(perDay(days, totals, count));
  if (inAll() === 0) {
    return (
      <Card>
        <Empty icon={ChartColumn} title={`No tokens were used in the last ${days.length} days`}>
          Hosted sessions count here. Agents on members’ machines call their own providers.
        </Empty>
      </Card>
    );
  }
  const models = divide(days, totals, shares, ({ model }) => model);
  const people = divide(days, totals, shares, ({ member }) => nameOf(member));
  const kinds = KINDS.map(([name, count]) => ({ name, values: perDay(days, totals, count) }));
  const figures = {
    'All tokens': inAll(),
    'Output tokens': inAll((day) => day.output_tokens),
    'Read from cache': inAll((day) => day.cache_read_input_tokens),
    'Model calls': inAll((day) => day.model_calls),
  };
  const division = <Segments label="Divide by" value={by} options={DIVISIONS} onChange={(by) => filter({ by })} />;
  return (
    <>
      <Figures figures={figures} />
      <Card title="Tokens by day, in UTC" actions={division}>
        <BarChart
          label="Tokens by day"
          days={days}
          series={foldSmallest(by === 'person' ? people : by === 'kind' ? kinds : models)}
          format={formatCompact}
        />
      </Card>
      <div className={styles.pair}>
        <Ranking title="By model" series={models} />
        <Ranking title="By person" series={people} />
      </div>
    </>
  );
}

function Budget({ totals }: { totals: DailyUsage[] }): ReactNode {
  const revision = useGet<{ descriptor: Descriptor }>(route`/v1/workspaces/${useWorkspace().id}/revisions/active`);
  const used = totalTokens(totals.find(({ day }) => day === lastDays(1)[0]));
  return (
    <Card title="Daily budget">
      <Loaded query={revision}>
        {({ descriptor: { budget } }) =>
          budget?.tokens_per_day ? (
            <>
              <Quota name="Tokens today" used={used} limit={budget.tokens_per_day} format={formatCompact} />
              <small className="muted">At the limit, hosted sessions stop until midnight UTC.</small>
            </>
          ) : (
            <p className="muted">
              There is none. To have one, set <code>budget.tokens_per_day</code> in the workspace’s settings.
            </p>
          )
        }
      </Loaded>
    </Card>
  );
}

function Storage(): ReactNode {
  return (
    <Card title="Storage">
      <Loaded query={useGet<Tenant>('/v1/tenant')}>
        {({ storage_used_bytes: used, limits }) => (
          <>
            <Quota name="All workspaces" used={used} limit={limits.storage_bytes} format={formatBytes} />
            <small className="muted">At the quota, which the operator sets, nothing new is stored.</small>
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function UsagePage(): ReactNode {
  const path = route`/v1/workspaces/${useWorkspace().id}/usage`;
  const [totalsQuery, sharesQuery] = [useAll<DailyUsage>(path), useAll<UsageShare>(`${path}/shares`)];
  const [{ days }, filter] = useFilters({ days: '30' });
  const period = PERIODS.some(({ value }) => value === days) ? days : '30';
  return (
    <Page
      title="Usage"
      description="The tokens of this workspace’s hosted sessions, and the tenant’s storage."
      actions={<Segments label="Period" value={period} options={PERIODS} onChange={(days) => filter({ days })} />}
    >
      <Loaded query={sharesQuery}>
        {(shares) => (
          <Loaded query={totalsQuery}>
            {(totals) => (
              <>
                <Tokens days={lastDays(Number(period))} totals={totals} shares={shares} />
                <div className={styles.pair}>
                  <Budget totals={totals} />
                  <Storage />
                </div>
              </>
            )}
          </Loaded>
        )}
      </Loaded>
    </Page>
  );
}
