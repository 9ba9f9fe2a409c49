import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';

export const BIN = fileURLToPath(new URL('../../bin/carryover.js', import.meta.url));

export const { positionals: parts, values: options } = parseArgs({
  allowPositionals: true,
  options: {
    keep: { type: 'string' },
    locomo: { type: 'string' },
    'recall-only': { type: 'boolean' },
    'embedding-url': { type: 'string' },
    'embedding-model': { type: 'string' },
  },
});

export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

export const describeMachine = () =>
  `Node ${process.version}, ${cpus().length} × ${cpus()[0].model}, load ${loadavg()[0].toFixed(1)}`;

export async function startServer(folder, flags = [], settings = {}) {
  const home = join(folder, 'server');
  const { DATABASE_URL: _, REDIS_URL: __, CARRYOVER_URL: ___, CARRYOVER_API_KEY: ____, ...inherited } = process.env;
  const env = { ...inherited, ...settings, CARRYOVER_HOME: home };
  const child = spawn(process.execPath, [BIN, 'serve', '--port', '0', ...flags], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const ended = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (output += chunk));
  while (!output.includes('running at')) {
    if (child.exitCode !== null) throw new Error(`The server did not start:\n${output}`);
    await sleep(50);
  }
  const signIn = JSON.parse(readFileSync(join(home, 'sign-in.json'), 'utf8'));
  return { signIn, pid: child.pid, stop: () => (child.kill(), ended) };
}
