import { useState } from 'react';

interface Attempts {
  error: Error | null;
  isFetching?: boolean;
}

/** A query with no data drops its error while it tries again, and a view must not come and go with that. */
export function useLastError({ error, isFetching }: Attempts): Error | null {
  const [kept, keep] = useState(error);
  const last = error ?? (isFetching ? kept : null);
  if (last !== kept) keep(last);
  return last;
}
