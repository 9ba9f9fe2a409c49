import { isIP } from 'node:net';
import { Injectable } from '@nestjs/common';
import pg from 'pg';
import { Duration, type CheckFailure, type Probe } from '#libs/contract';
import { AppError, Egress } from '#libs/platform';

const DEFAULT_TIMEOUT = '5s';

type Outcome = CheckFailure | null;

/** Read by us and not by the driver, which would take a socket, or files on this server, from a URL's query. */
export function warehouseOf(secret: string): (pg.ClientConfig & { host: string }) | undefined {
  const url = URL.parse(secret.trim());
  if (!url || !/^postgres(ql)?:$/.test(url.protocol) || !/^[\w.:[\]-]+$/.test(url.hostname) || !url.username)
    return undefined;
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const mode = url.searchParams.get('sslmode') ?? 'disable';
  if (!['disable', 'require', 'verify-full'].includes(mode)) return undefined;
  try {
    const [user, password, database] = [url.username, url.password, url.pathname.slice(1)].map(decodeURIComponent);
    return {
      host,
      port: Number(url.port) || 5432,
      user,
      database: database || user,
      // As a function, since an empty one would send the driver to this server's own variables and password file.
      password: () => password ?? '',
      ssl: mode !== 'disable' && {
        rejectUnauthorized: mode === 'verify-full',
        servername: isIP(host) ? undefined : host,
      },
    };
  } catch {
    return undefined;
  }
}

/** Asks a workspace's services whether they are up. Their own words could hold a secret, and go nowhere. */
@Injectable()
export class Probes {
  constructor(private readonly egress: Egress) {}

  /** `secret` is a warehouse's URL, or a service's bearer token. */
  async run(probe: Probe, secret: string | undefined): Promise<Outcome> {
    const signal = AbortSignal.timeout(Duration.parse(probe.timeout ?? DEFAULT_TIMEOUT));
    const expiry = new Promise<Outcome>((resolve) => signal.addEventListener('abort', () => resolve('timed_out')));
    const asking =
      probe.type === 'http' ? this.askService(probe.url, secret, signal) : this.askWarehouse(secret ?? '', signal);
    return Promise.race([expiry, asking.catch(failureOf)]);
  }

  private async askService(url: string, bearer: string | undefined, signal: AbortSignal): Promise<Outcome> {
    const status = await this.egress.statusOf(url, {
      signal,
      headers: bearer ? { authorization: `Bearer ${bearer}` } : {},
    });
    if (status === 401 || status === 403) return 'credentials_refused';
    return status >= 200 && status < 300 ? null : 'bad_answer';
  }

  private async askWarehouse(url: string, signal: AbortSignal): Promise<Outcome> {
    const warehouse = warehouseOf(url);
    if (!warehouse) return 'url_unsupported';
    const stream = this.egress.socket(signal);
    const client = new pg.Client({ ...warehouse, stream: () => stream, application_name: 'carryover-probe' });
    try {
      await client.on('error', () => undefined).connect();
      await client.query('SELECT 1');
      return null;
    } finally {
      await client.end();
    }
  }
}

function failureOf(error: unknown): CheckFailure {
  if (error instanceof AppError && error.code === 'egress_refused') return 'egress_refused';
  if (error instanceof pg.DatabaseError) return error.code?.startsWith('28') ? 'credentials_refused' : 'bad_answer';
  return 'unreachable';
}
