// Times each kind of hook against `node -e 0`, with the server up, down and hung. Exits 1 if a target is missed.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { BIN, describeMachine, median, startServer } from './support.mjs';

const MAX_RATIO = 1.5;
const MAX_WAIT_MS = 2000;
const TURNS = 50;
/** Sessions that are timed from their start. Against a hung server each takes seconds. */
const STARTS = { up: 50, down: 10, hung: 3 };

const folder = mkdtempSync(join(tmpdir(), 'carryover-bench-'));
const repository = join(folder, 'shop');
/** No NODE_OPTIONS or NODE_EXTRA_CA_CERTS: what slows every start of Node would flatter the ratio. */
const cleanEnv = { PATH: process.env.PATH, HOME: folder };

async function time(args, env, input = '') {
  const start = performance.now();
  const child = spawn(process.execPath, args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
  let output = '';
  child.stdout.on('data', (chunk) => (output += chunk));
  child.stdin.on('error', () => {}).end(input);
  const [code] = await once(child, 'close');
  if (code !== 0) throw new Error(`node ${args.join(' ')} ended with ${code}.`);
  return { ms: performance.now() - start, output };
}

async function listenSilently() {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket.on('error', () => {})));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => {
    server.close();
    for (const socket of sockets) socket.destroy();
  };
  return { url: `http://127.0.0.1:${server.address().port}`, stop };
}

/** A signed-in machine that notes how long each hook takes, and `node -e 0` just before it. */
class Machine {
  samples = new Map();

  constructor(state, signIn) {
    this.state = state;
    this.home = join(folder, state);
    mkdirSync(this.home);
    writeFileSync(join(this.home, 'sign-in.json'), JSON.stringify(signIn));
  }

  async uploaderDone() {
    while (existsSync(join(this.home, 'spool/v1/lock'))) await sleep(5);
  }

  async fire(kind, id, event, fields = {}) {
    // Hooks are seconds apart in real use, so each finds the uploader gone and pays for starting it. One that waits
    // on a hung server stays for ten seconds, idle, and is not waited for.
    await (this.state === 'hung' ? sleep(50) : this.uploaderDone());
    await sleep(15);
    const env = { ...cleanEnv, CARRYOVER_HOME: this.home, CLAUDE_PID: String(process.pid), CLAUDE_CODE_SESSION_ID: id };
    const payload = {
      session_id: id,
      transcript_path: join(folder, `${id}.jsonl`),
      cwd: repository,
      hook_event_name: event,
    };
    const baseline = await time(['-e', '0'], env);
    const hook = await time([BIN, 'hook', 'claude-code'], env, JSON.stringify({ ...payload, ...fields }));
    if (kind) this.samples.set(kind, [...(this.samples.get(kind) ?? []), { baseline: baseline.ms, hook: hook.ms }]);
    return hook.output;
  }
}

function write(id, role, content) {
  const record = { type: role, uuid: randomUUID(), timestamp: new Date().toISOString(), message: { role, content } };
  appendFileSync(join(folder, `${id}.jsonl`), `${JSON.stringify(record)}\n`);
}

async function play(machine) {
  const prompt = 'Add discount codes to the checkout, and run the tests.';
  const reply =
    'Done: `src/discounts.js` maps each key to a rate, and 14 tests pass.\n- See `discountedTotalInCents()`.\n'.repeat(
      8,
    );
  let id;
  for (let count = 0; count < STARTS[machine.state]; count += 1) {
    id = randomUUID();
    const output = await machine.fire('start', id, 'SessionStart', { source: 'startup' });
    if (output.includes('additionalContext') !== (machine.state === 'up'))
      throw new Error(`Unexpected reply: ${output}`);
    await machine.fire('first prompt', id, 'UserPromptSubmit', { prompt });
    write(id, 'user', prompt);
  }
  for (let turn = 0; turn < TURNS; turn += 1) {
    await machine.fire('later prompt', id, 'UserPromptSubmit', { prompt });
    write(id, 'user', prompt);
    await machine.fire('tool call', id, 'PostToolUse', {
      tool_name: 'Bash',
      tool_response: { stdout: 'ok\n'.repeat(3000) },
    });
    write(id, 'assistant', reply);
    await machine.fire('turn end', id, 'Stop', { last_assistant_message: reply });
  }
  for (let count = 0; count < TURNS; count += 1)
    await machine.fire('session end', id, 'SessionEnd', { reason: 'other' });
}

function rowsOf({ state, samples }) {
  return [...samples].map(([kind, pairs]) => {
    const typical = median(pairs.map(({ hook }) => hook));
    const baseline = median(pairs.map((pair) => pair.baseline));
    const ratio = typical / baseline;
    const longest = Math.max(...pairs.map(({ hook }) => hook));
    const briefs = kind === 'start' || (kind === 'first prompt' && state !== 'up');
    return {
      server: state,
      hook: kind,
      runs: pairs.length,
      'node -e 0, ms': Math.round(baseline),
      'median, ms': Math.round(typical),
      'longest, ms': Math.round(longest),
      ratio: Number(ratio.toFixed(2)),
      target: briefs ? `within ${MAX_WAIT_MS} ms` : `ratio ${MAX_RATIO}`,
      met: briefs ? longest <= MAX_WAIT_MS : ratio <= MAX_RATIO,
    };
  });
}

const server = await startServer(folder);
const [closed, silent] = [await listenSilently(), await listenSilently()];
closed.stop();
const machines = Object.entries({ up: server.signIn.url, down: closed.url, hung: silent.url }).map(
  ([state, url]) => new Machine(state, { ...server.signIn, url }),
);
try {
  execFileSync('git', ['init', '--quiet', repository], { env: cleanEnv });
  console.log(describeMachine());
  for (const machine of machines) await play(machine);
  const rows = machines.flatMap(rowsOf);
  console.table(rows);
  if (rows.some(({ met }) => !met)) process.exitCode = 1;
} finally {
  silent.stop();
  await server.stop();
  for (const machine of machines) await machine.uploaderDone();
  rmSync(folder, { recursive: true, force: true });
}
