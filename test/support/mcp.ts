import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { Caller } from './caller.js';

/** The official MCP client, with each answer as one text. */
export async function connectMcp(transport: Transport) {
  const client = new Client({ name: 'test', version: '1.0.0' });
  await client.connect(transport);
  const attempt = async (name: string, input = {}) => {
    const result = await client.callTool({ name, arguments: input });
    const blocks = (result.content as { text: string }[]).map(({ text }) => text);
    return { failed: result.isError === true, blocks, text: blocks.join('') };
  };
  const call = async (name: string, input = {}) => {
    const { failed, text } = await attempt(name, input);
    if (failed) throw new Error(`${name} failed: ${text}`);
    return text;
  };
  return { client, attempt, call };
}

/** Over HTTP, optionally saying where it works, as `carryover mcp` does. */
export function mcpOverHttp(caller: Caller, context?: object) {
  const headers = {
    authorization: `Bearer ${caller.key}`,
    ...(context && { 'carryover-context': Buffer.from(JSON.stringify(context)).toString('base64url') }),
  };
  return connectMcp(new StreamableHTTPClientTransport(new URL('/mcp', caller.url), { requestInit: { headers } }));
}

/** What an MCP host gives the official client so that it can sign in: a place for its state, and a way to a browser. */
export class RemoteClient {
  /** Where the client wants the person to go. */
  authorizationUrl!: string;
  private readonly kept: Record<string, never> = {};

  constructor(
    private readonly siteUrl: string,
    readonly redirectUrl: string,
  ) {}

  get clientMetadata() {
    return { client_name: 'Remote agent', redirect_uris: [this.redirectUrl] };
  }

  transport() {
    return new StreamableHTTPClientTransport(new URL('/mcp', this.siteUrl), { authProvider: this, fetch: this.fetch });
  }

  /**
   * The next `count` calls that are refused all learn of it at once. Left to chance, one may learn of it after another
   * has refreshed the token, which the official client takes for a loop.
   */
  refuseTogether(count: number) {
    this.awaitedRefusals = count;
  }

  private awaitedRefusals = 0;
  private readonly held: (() => void)[] = [];

  private readonly fetch = async (url, init) => {
    const response = await fetch(url, init);
    if (response.status !== 401 || init?.method !== 'POST' || this.awaitedRefusals === 0) return response;
    const whole = new Response(await response.text(), response);
    await new Promise<void>((resolve) => {
      if (this.held.push(resolve) < this.awaitedRefusals) return;
      this.awaitedRefusals = 0;
      for (const release of this.held.splice(0)) release();
    });
    return whole;
  };

  redirectToAuthorization = (url: URL) => void (this.authorizationUrl = url.href);
  clientInformation = () => this.kept.client;
  saveClientInformation = (client) => void Object.assign(this.kept, { client });
  tokens = () => this.kept.tokens;
  saveTokens = (tokens) => void Object.assign(this.kept, { tokens });
  codeVerifier = () => this.kept.verifier;
  saveCodeVerifier = (verifier) => void Object.assign(this.kept, { verifier });
  invalidateCredentials = () => this.saveTokens(undefined);
}
