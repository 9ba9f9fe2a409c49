import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';

const NOTIFICATION = 'A'.charCodeAt(0);
const READY_FOR_QUERY = 'Z'.charCodeAt(0);

/** A way to Postgres on which a notification waits for the answer to a command, as if the server had been slow to wake. */
export async function delayNotifications(databaseUrl: string, command: string) {
  const { hostname, port } = new URL(databaseUrl);
  const relay = createServer((client) => {
    const postgres = connect(Number(port), hostname);
    const held: Buffer[] = [];
    client.pipe(postgres);
    postgres.on('data', (bytes) => {
      if (bytes[0] === NOTIFICATION && bytes.at(-6) !== READY_FOR_QUERY) held.push(bytes);
      else client.write(bytes.includes(command) ? Buffer.concat([...held.splice(0), bytes]) : bytes);
    });
    client.on('error', () => undefined).on('close', () => postgres.destroy());
    postgres.on('error', () => undefined).on('close', () => client.destroy());
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const url = Object.assign(new URL(databaseUrl), { port: (relay.address() as AddressInfo).port }).href;
  return { url, close: () => void relay.close() };
}
