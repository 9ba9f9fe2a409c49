import { Gauge } from 'prom-client';

/** A reading for one scrape. None is kept, so a source that is away leaves a gap and not an old value. */
export function gauge(name: string, help: string, value: number): Gauge {
  const metric = new Gauge({ name, help, registers: [] });
  metric.set(value);
  return metric;
}

/** One series for each of `keys`, so that nothing to count reads as 0. */
export function gaugeBy<Key extends string>(
  name: string,
  help: string,
  [label, keys]: readonly [string, readonly Key[]],
  valueOf: (key: Key) => number | undefined,
): Gauge {
  const metric = new Gauge({ name, help, labelNames: [label], registers: [] });
  for (const key of keys) metric.set({ [label]: key }, valueOf(key) ?? 0);
  return metric;
}
