import { Duration, LIMITS, type CaptureRules, type Descriptor } from '#libs/contract';
import type { Row } from '#libs/platform';

export type Revision = Omit<Row.WorkspaceRevision, 'descriptor'> & { descriptor: Descriptor };

// A descriptor is stored as it was written. What it leaves out means the following.

export function captureRulesOf({ capture = {} }: Descriptor): CaptureRules {
  return {
    remotes: capture.remotes ?? null,
    exclude: capture.exclude ?? [],
    without_remote: capture.without_remote ?? !capture.remotes,
    tool_output: capture.tool_output ?? true,
  };
}

export function briefingBytesOf({ briefing }: Descriptor): number {
  return briefing?.max_bytes ?? LIMITS.briefingBytes;
}

export interface RetentionPolicy {
  /** In milliseconds. With none, nothing of that kind is deleted. */
  periods: Partial<Record<'sessions' | 'memory_versions' | 'expired_memories', number>>;
  revisionsKept: number;
}

export function retentionOf({ retention = {} }: Descriptor): RetentionPolicy {
  const { revisions = 50, ...periods } = retention;
  const inMs = Object.entries(periods).map(([kind, period]) => [kind, Duration.parse(period)] as const);
  return { periods: Object.fromEntries(inMs), revisionsKept: revisions };
}
