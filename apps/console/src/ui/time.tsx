import { useSyncExternalStore, type ReactNode } from 'react';
import { describeAge } from '#libs/contract';
import { formatMoment } from './format.js';

const TICK_MS = 30_000;
/** So that what was just given 90 days does not read as 89. */
const SLACK = 1.002;
const ticks = new EventTarget();
setInterval(() => ticks.dispatchEvent(new Event('tick')), TICK_MS);

function onTick(listener: () => void): () => void {
  ticks.addEventListener('tick', listener);
  return () => ticks.removeEventListener('tick', listener);
}

function describe(at: string): string {
  const seconds = (Date.now() - Date.parse(at)) / 1000;
  return seconds > -60 ? describeAge(seconds) : `in ${describeAge(-seconds * SLACK).replace(' ago', '')}`;
}

/** "3 hours ago" or "in 2 days", kept up to date. */
export function Time({ at }: { at: string }): ReactNode {
  return (
    <time dateTime={at} title={formatMoment(at)} className="nowrap">
      {useSyncExternalStore(onTick, () => describe(at))}
    </time>
  );
}
