import { lazy, Suspense, type ReactNode } from 'react';
import { Loading } from '../ui/index.js';
import type { BarChartProps } from './bars.js';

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
