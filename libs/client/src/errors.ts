/** The server answered, with an error. */
export class ApiError extends Error {
  override readonly name = 'ApiError';

  constructor(
    readonly status: number,
    /** From the contract's catalogue. Undefined if something else answered, such as a proxy. */
    readonly code: string | undefined,
    message: string,
    /** The whole answer, for errors that carry more than a code. */
    readonly body?: unknown,
    /** How long the server asked us to stay away. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** No answer came, so the request may or may not have taken effect. */
export class UnreachableError extends Error {
  override readonly name = 'UnreachableError';

  constructor(url: string, reason: string, options?: ErrorOptions) {
    super(`Cannot reach ${url}: ${reason}.`, options);
  }

  /** Adds what the failure has left behind. */
  followedBy(consequence: string): this {
    this.message += ` ${consequence}`;
    return this;
  }
}

export class NotSignedInError extends Error {
  override readonly name = 'NotSignedInError';

  constructor(detail = 'Not signed in.') {
    super(`${detail} Run \`carryover login URL\`, or set CARRYOVER_URL and CARRYOVER_API_KEY.`);
  }
}

/** The barrier turns away new sessions, and lets those that are running go on. */
export const isMaintenance = (error: unknown): boolean => error instanceof ApiError && error.code === 'maintenance';

/** The server is busy or failing, and the same request may work later. */
export function isPassing(error: unknown): error is ApiError {
  return error instanceof ApiError && (error.status === 429 || error.status >= 500);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
