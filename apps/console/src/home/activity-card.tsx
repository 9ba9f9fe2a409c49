import type { ReactNode } from 'react';
import type { DailyActivity } from '#libs/contract';
import { useGet } from '../api/hooks.js';
import { BarChart } from '../content/bar-chart.js';
import { Card, Loaded, Segments, useFilters } from '../ui/index.js';

const REFRESH_MS = 60_000;
const SPANS = ['14', '30', '90'].map((value) => ({ value, name: `${value} days` }));

/** A browser that cannot tell its zone gives a name that is none. */
function timeZone(): string | undefined {
  const { timeZone: name } = new Intl.DateTimeFormat().resolvedOptions();
  return name === 'Etc/Unknown' ? undefined : name;
}

export function ActivityCard(): ReactNode {
  const [{ days }, change] = useFilters({ days: '14' });
  const query = { days, time_zone: timeZone() };
  const activity = useGet<DailyActivity>('/v1/overview/activity', query, { every: REFRESH_MS, keep: true });
  const spans = <Segments label="Period" options={SPANS} value={days} onChange={(value) => change({ days: value })} />;
  return (
    <Card title="Activity" actions={spans}>
      <Loaded query={activity}>
        {(counts) => (
          <BarChart
            label="Activity by day"
            days={counts.days}
            series={[
              { name: 'Sessions', values: counts.sessions },
              { name: 'Memory changes', values: counts.memory_changes },
              { name: 'Handoffs', values: counts.handoffs },
            ]}
          />
        )}
      </Loaded>
    </Card>
  );
}
