import { LIMITS, type MemoryView } from '#libs/contract';

/** A page that holds content is shorter. Asking for more is no error. */
export function limitOf({ limit, view }: { limit: number; view: MemoryView }): number {
  return view === 'full' ? Math.min(limit, LIMITS.memoriesInFull) : limit;
}

export function contentIn(view: MemoryView, { content }: { content?: string | null }): string | null {
  return view === 'full' ? (content ?? null) : null;
}
