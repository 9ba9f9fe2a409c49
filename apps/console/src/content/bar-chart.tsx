import { lazy, Suspense, type ReactNode } from 'react';
import { Loading } from '../ui/index.js';

export interface BarChartProps {
  label: string;
  /** As in 2026-03-31, oldest first. */
  days: string[];
  /** Stacked from the bottom, each with a value for every day. Colours repeat after the sixth. */
  series: { name: string; values: number[] }[];
  format?: (value: number) => string;
}

const Bars = lazy(async () => ({ default: (await import('./bars.js')).Bars }));

export function BarChart(props: BarChartProps): ReactNode {
  return (
    <div style={{ minHeight: 216 }}>
      <Suspense fallback={<Loading />}>
        <Bars {...props} />
      </Suspense>
    </div>
  );
}
