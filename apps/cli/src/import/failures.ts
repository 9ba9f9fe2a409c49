import { ApiError, mayWorkLater } from '#libs/client';

/** After such a failure, the rest of the import would fare no better. */
export function concernsAll(error: unknown): boolean {
  if (mayWorkLater(error)) return true;
  return error instanceof ApiError && (error.status === 401 || error.status === 403 || error.code === undefined);
}
