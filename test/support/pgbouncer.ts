import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, Machine } from './machine.js';

const NOBODY = { uid: 65_534, gid: 65_534 };

/** PgBouncer before one database. Each transaction, or session, gets another of its few connections. */
export async function startPgBouncer(program: string, databaseUrl: string, { mode = 'transaction', size = 4 } = {}) {
  const machine = new Machine({}, process.getuid!() === 0 ? NOBODY : undefined);
  const { hostname, port, username, password, pathname } = new URL(databaseUrl);
  const listenPort = await freePort();
  writeFileSync(join(machine.folder, 'users.txt'), `"${username}" "${password}"\n`);
  writeFileSync(
    join(machine.folder, 'pgbouncer.ini'),
    `[databases]
${pathname.slice(1)} = host=${hostname} port=${port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${listenPort}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users.txt
pool_mode = ${mode}
default_pool_size = ${size}
server_round_robin = 1
`,
  );
  // The checkout may lie where nobody cannot reach it.
  copyFileSync(program, join(machine.folder, 'pgbouncer'));
  const running = machine.spawn(['./pgbouncer', 'pgbouncer.ini']);
  await running.untilPrinted(/process up/);
  return { url: Object.assign(new URL(databaseUrl), { port: listenPort }).href, running };
}
