import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Config } from '../config.js';
import { isLoopbackHost } from '../egress/addresses.js';
import { AppError, forbidden } from '../errors.js';
import { sha256 } from '../hash.js';

const SET_BY_PROXIES = ['forwarded', 'x-forwarded-for', 'x-real-ip'];

const digestOf = (text: string): Buffer => Buffer.from(sha256(text));
const isLoopbackUrl = (url: string): boolean => isLoopbackHost(URL.parse(url)?.hostname ?? '');

/** Passes anyone if no token is set. It needs no database, so that a scrape can say that the database is away. */
export function demandMetricsToken({ headers }: IncomingMessage, { metricsToken }: Config): void {
  const given = /^Bearer +(.*)$/i.exec(headers.authorization ?? '')?.[1] ?? '';
  if (metricsToken && !timingSafeEqual(digestOf(given), digestOf(metricsToken)))
    throw new AppError('auth_required', { message: 'Send CARRYOVER_METRICS_TOKEN as a bearer token.' });
}

/** For the API's own port. A public server trusts no peer: a proxy on its machine can make anyone look local. */
export function demandScraper(request: IncomingMessage, config: Config): void {
  if (config.metricsToken) return demandMetricsToken(request, config);
  const { socket, headers } = request;
  const isPrivate = !config.publicUrl || isLoopbackUrl(config.publicUrl);
  const isLocal = isLoopbackHost(socket.remoteAddress ?? '') && isLoopbackUrl(`http://${headers.host}`);
  if (!isPrivate || !isLocal || SET_BY_PROXIES.some((name) => name in headers))
    throw forbidden('To scrape this server, set CARRYOVER_METRICS_PORT or CARRYOVER_METRICS_TOKEN.');
}
