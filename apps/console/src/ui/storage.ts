export const DRAFT_PREFIX = 'draft:';

/** A browser may refuse storage, or be out of it. The console then only forgets. */
function attempt<Result>(access: () => Result): Result | undefined {
  try {
    return access();
  } catch {
    return undefined;
  }
}

export const stored = {
  get: (key: string): string | undefined => attempt(() => localStorage.getItem(key)) ?? undefined,
  set: (key: string, value: string | undefined): void =>
    attempt(() => (value === undefined ? localStorage.removeItem(key) : localStorage.setItem(key, value))),
};

/** At sign-out, since the next person at this browser may be someone else. */
export function forgetDrafts(): void {
  const keys = attempt(() => Object.keys(localStorage)) ?? [];
  for (const key of keys) if (key.startsWith(DRAFT_PREFIX)) stored.set(key, undefined);
}
