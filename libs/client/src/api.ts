// On node:http, because loading `fetch` alone takes several times as long as the rest of a hook.
import type { IncomingMessage } from 'node:http';
import { withQuery, type Page, type Query } from '#libs/contract';
import { ApiError, messageOf, UnreachableError } from './errors.js';
import type { Env } from './home.js';
import { refusalOf } from './refusal.js';
import { requireSignIn, type SignIn } from './sign-in.js';
import { readMessages, type StreamMessage } from './sse.js';

export interface CallOptions {
  headers?: Record<string, string>;
  signal?: AbortSignal;
  /** For the whole answer; on a stream, for its headers. */
  timeoutMs?: number;
}

interface Call extends CallOptions {
  method: string;
  path: string;
  query?: Query;
  body?: unknown;
}

const DEFAULT_TIMEOUT_MS = 30_000;
/** The server sends comments far more often, so by then the line is dead, as after a laptop's sleep. */
const STREAM_SILENCE_MS = 60_000;

const UNTRUSTED = "its certificate is not trusted. For a private authority, set NODE_EXTRA_CA_CERTS to that one's file";

const REASONS: Record<string, string> = {
  ECONNREFUSED: 'nothing is listening there. Is the server running? `carryover serve` starts one',
  ECONNRESET: 'the connection was cut',
  ENOTFOUND: 'there is no such host',
  EAI_AGAIN: 'its name could not be looked up',
  EPROTO: 'it does not speak TLS there. Check the port, or use a URL with http:// in place of https://',
  DEPTH_ZERO_SELF_SIGNED_CERT: UNTRUSTED,
  SELF_SIGNED_CERT_IN_CHAIN: UNTRUSTED,
  UNABLE_TO_GET_ISSUER_CERT_LOCALLY: UNTRUSTED,
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: UNTRUSTED,
  ERR_TLS_CERT_ALTNAME_INVALID: 'its certificate is for another name',
};

async function readJson(response: IncomingMessage): Promise<unknown> {
  let text = '';
  for await (const chunk of response) text += chunk as string;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Calls throw `ApiError` or `UnreachableError`, whose messages are fit to show. */
export class ApiClient {
  constructor(
    readonly signIn: SignIn,
    private readonly defaults: CallOptions = {},
  ) {}

  static signedIn(env: Env = process.env, defaults?: CallOptions): ApiClient {
    return new ApiClient(requireSignIn(env), defaults);
  }

  /** With none, the server goes by the remote, or takes the member's first. */
  inWorkspace(workspace: string | undefined): ApiClient {
    return new ApiClient({ ...this.signIn, workspace }, this.defaults);
  }

  /** The same server, with a credential that brings its own workspace. */
  withKey(key: string): ApiClient {
    return new ApiClient({ url: this.signIn.url, key }, this.defaults);
  }

  get<Answer>(path: string, query?: Query, options?: CallOptions): Promise<Answer> {
    return this.json({ ...options, method: 'GET', path, query });
  }

  /** For a route that answers `null` when it has nothing to give. */
  poll<Answer>(path: string, query?: Query, options?: CallOptions): Promise<Answer | null> {
    return this.json({ ...options, method: 'GET', path, query }, { mayBeNull: true });
  }

  post<Answer>(path: string, body: unknown = {}, options?: CallOptions & { query?: Query }): Promise<Answer> {
    return this.json({ ...options, method: 'POST', path, body });
  }

  put<Answer>(path: string, body: unknown, options?: CallOptions): Promise<Answer> {
    return this.json({ ...options, method: 'PUT', path, body });
  }

  delete<Answer>(path: string, query?: Query, options?: CallOptions): Promise<Answer> {
    return this.json({ ...options, method: 'DELETE', path, query });
  }

  /** Every item of a list. A page is fetched only when it is reached. */
  async *list<Item>(path: string, query: Query = {}, options?: CallOptions): AsyncGenerator<Item> {
    let page: string | null = null;
    do {
      const answer: Page<Item> = await this.get(path, { ...query, page: page ?? query.page }, options);
      yield* answer.data;
      page = answer.next_page;
    } while (page);
  }

  /** Resolves once the stream is open. It ends when the server ends it or `signal` aborts. */
  stream(path: string, query?: Query, options: CallOptions = {}): Promise<AsyncGenerator<StreamMessage>> {
    const headers = { accept: 'text/event-stream', ...options.headers };
    const signal = options.signal ?? this.defaults.signal;
    return this.call({ ...options, headers, method: 'GET', path, query }, (response) =>
      Promise.resolve(this.messages(response, signal)),
    );
  }

  /** The text of a file, piece by piece. It throws if the download is cut, or stalls for `timeoutMs`. */
  download(path: string, query?: Query, options: CallOptions = {}): Promise<AsyncGenerator<string>> {
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = { ...this.defaults, ...options };
    return this.call({ ...options, method: 'GET', path, query }, async (response) => {
      if (response.headers['content-type']?.includes('html'))
        throw refusalOf(this.signIn, response, await readJson(response));
      return this.pieces(response, timeoutMs);
    });
  }

  private async *pieces(response: IncomingMessage, timeoutMs: number): AsyncGenerator<string> {
    const watch = (): NodeJS.Timeout =>
      setTimeout(() => response.destroy(new Error('the download stalled')), timeoutMs);
    let timer = watch();
    try {
      for await (const piece of response) {
        // A slow reader is no stall.
        clearTimeout(timer);
        yield piece as string;
        timer = watch();
      }
    } catch (error) {
      throw this.unreachable(error);
    } finally {
      clearTimeout(timer);
    }
  }

  private async *messages(response: IncomingMessage, signal?: AbortSignal): AsyncGenerator<StreamMessage> {
    response.setTimeout(STREAM_SILENCE_MS, () => response.destroy(new Error('the stream fell silent')));
    try {
      yield* readMessages(response);
    } catch (error) {
      if (!signal?.aborted) throw this.unreachable(error);
    }
  }

  private json<Answer>(call: Call, { mayBeNull = false } = {}): Promise<Answer> {
    return this.call(call, async (response) => {
      const answer = await readJson(response);
      if (typeof answer !== 'object' || (answer === null && !mayBeNull)) throw refusalOf(this.signIn, response, answer);
      return answer as Answer;
    });
  }

  private async call<Answer>(call: Call, read: (response: IncomingMessage) => Promise<Answer>): Promise<Answer> {
    const { url, key, workspace } = this.signIn;
    const { timeoutMs = DEFAULT_TIMEOUT_MS, signal } = { ...this.defaults, ...call };
    if (signal?.aborted) throw this.unreachable(signal.reason);
    const transport = url.startsWith('https:')
      ? process.getBuiltinModule('node:https')
      : process.getBuiltinModule('node:http');
    const body = call.body === undefined ? undefined : JSON.stringify(call.body);
    const headers = {
      ...(key && { authorization: `Bearer ${key}` }),
      ...(workspace && { 'carryover-workspace': encodeURIComponent(workspace) }),
      ...(body && { 'content-type': 'application/json' }),
      ...this.defaults.headers,
      ...call.headers,
    };

    const request = transport.request(url + withQuery(call.path, call.query), { method: call.method, headers });
    // Given the signal, Node would destroy the socket with an error, which nothing catches once the whole answer is in.
    const abort = (): void => void request.destroy();
    signal?.addEventListener('abort', abort);
    request.once('close', () => signal?.removeEventListener('abort', abort));
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      request.destroy();
    }, timeoutMs);
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        request.on('response', resolve).on('error', reject).end(body);
      });
      response.setEncoding('utf8');
      if ((response.statusCode ?? 0) >= 300) throw refusalOf(this.signIn, response, await readJson(response));
      return await read(response);
    } catch (error) {
      if (error instanceof ApiError) throw error;
      if (timedOut) throw new UnreachableError(url, `no answer within ${(timeoutMs / 1000).toFixed(1)} s`);
      throw this.unreachable(signal?.aborted ? signal.reason : error);
    } finally {
      clearTimeout(timer);
    }
  }

  private unreachable(cause: unknown): UnreachableError {
    const reason = REASONS[(cause as NodeJS.ErrnoException).code ?? ''] ?? messageOf(cause);
    return new UnreachableError(this.signIn.url, reason, { cause });
  }
}
