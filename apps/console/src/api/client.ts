import { withQuery, type ErrorCode, type ErrorResponse, type Page, type Query } from '#libs/contract';

interface Call {
  query?: Query;
  body?: unknown;
  signal?: AbortSignal;
}

/** Its message is fit to show. With no answer from the server, its status is 0. */
export class ApiError extends Error {
  readonly code: ErrorCode | undefined;

  constructor(
    readonly status: number,
    readonly body?: ErrorResponse,
  ) {
    super(body?.error.message ?? `The server cannot be reached${status ? ` (HTTP ${status})` : ''}.`);
    this.code = body?.error.details.error_code as ErrorCode | undefined;
  }
}

export const isCode = (error: unknown, code: ErrorCode): error is ApiError =>
  error instanceof ApiError && error.code === code;

/** The same request may work later. */
export const isPassing = (error: unknown): boolean =>
  error instanceof ApiError && (error.status === 0 || error.status === 429 || error.status >= 500);

/** Also a sign-in that has ended, which the person can renew while the page stays. */
export const isAway = (error: unknown): boolean =>
  isPassing(error) || (error instanceof ApiError && error.status === 401);

/** An empty parameter is a filter that is not set, and is left out. */
export function withFilters(path: string, query: Query = {}): string {
  return withQuery(path, Object.fromEntries(Object.entries(query).filter(([, value]) => value !== '')));
}

async function refusalOf(response: Response): Promise<ApiError> {
  const body = (await response.json().catch(() => undefined)) as Partial<ErrorResponse> | null | undefined;
  return new ApiError(response.status, body?.error?.details ? (body as ErrorResponse) : undefined);
}

/** The public API, with the browser's cookie as its credential. */
export class Api {
  constructor(
    readonly workspaceId?: string,
    /** Told of a failure that is about the sign-in or the server, and not about the one request. */
    private readonly onTrouble?: () => void,
  ) {}

  get<Answer>(path: string, query?: Query, signal?: AbortSignal): Promise<Answer> {
    return this.json('GET', path, { query, signal });
  }

  post<Answer>(path: string, body: unknown = {}, query?: Query): Promise<Answer> {
    return this.json('POST', path, { body, query });
  }

  put<Answer>(path: string, body: unknown): Promise<Answer> {
    return this.json('PUT', path, { body });
  }

  delete<Answer>(path: string, query?: Query): Promise<Answer> {
    return this.json('DELETE', path, { query });
  }

  /** The items of every page. */
  async all<Item>(path: string, query?: Query, signal?: AbortSignal): Promise<Item[]> {
    const items: Item[] = [];
    let page: string | null = null;
    do {
      const answer: Page<Item> = await this.get(path, { limit: 100, ...query, page }, signal);
      items.push(...answer.data);
      page = answer.next_page;
    } while (page);
    return items;
  }

  /** For an answer that is not JSON, such as a stream. */
  async send(method: string, path: string, { query, body, signal }: Call = {}): Promise<Response> {
    const headers = {
      ...(this.workspaceId && { 'carryover-workspace': this.workspaceId }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
    };
    const init = { method, headers, signal, body: JSON.stringify(body) };
    const response = await fetch(withFilters(path, query), init).catch(() => undefined);
    signal?.throwIfAborted();
    if (response?.ok) return response;
    const error = response ? await refusalOf(response) : new ApiError(0);
    if (error.status === 401 || error.status === 503 || !error.code) this.onTrouble?.();
    throw error;
  }

  private async json<Answer>(method: string, path: string, call: Call): Promise<Answer> {
    const response = await this.send(method, path, call);
    return (await response.json().catch(() => Promise.reject(new ApiError(0)))) as Answer;
  }
}
