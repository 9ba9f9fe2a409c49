import { once } from 'node:events';
import { createServer, type AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';

export interface Address {
  host: string;
  port: number;
}

/** Puts a failure to listen in the operator's terms. Any other error is returned as it is. */
export function explainListenError(cause: unknown, { host, port }: Address): unknown {
  const { code, syscall } = cause as NodeJS.ErrnoException;
  const notOurs = `${host} is not an address of this machine. Choose another with --host.`;
  const messages: Record<string, string> = {
    'listen EADDRINUSE': `Port ${port} on ${host} is already in use. Stop what listens there, or choose another with --port.`,
    'listen EACCES': `This user may not listen on port ${port}. Choose another with --port.`,
    'listen EADDRNOTAVAIL': notOurs,
  };
  const message = messages[`${syscall} ${code}`];
  return message ? new Error(message, { cause }) : cause;
}

/** Checks that the address is free, and gives the URL at which this machine will reach it. Port 0 has none yet. */
export async function plannedUrl({ host, port }: Address): Promise<string | undefined> {
  const probe = createServer((socket) => socket.destroy()).listen(port, host);
  try {
    await once(probe, 'listening');
    const { address, family } = probe.address() as AddressInfo;
    if (port === 0) return undefined;
    if (address === '0.0.0.0' || address === '::') return `http://127.0.0.1:${port}`;
    return `http://${family === 'IPv6' ? `[${address}]` : address}:${port}`;
  } catch (error) {
    throw explainListenError(error, { host, port });
  } finally {
    await new Promise((resolve) => probe.close(resolve));
  }
}

/** Whether the URL is one at which a server on this machine listens itself, with no proxy or name in between. */
export function isLocalUrl(url: string): boolean {
  const { protocol, hostname } = new URL(url);
  const host = hostname.replace(/^\[|\]$/g, '');
  const own = Object.values(networkInterfaces()).flatMap((list) => list?.map(({ address }) => address) ?? []);
  return protocol === 'http:' && (host === 'localhost' || /^127(\.\d+){3}$/.test(host) || own.includes(host));
}
