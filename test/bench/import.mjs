// The memory that a large import takes, and the bytes that live capture uploads beside an import's. Exits 1 if a target is missed.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { BIN, describeMachine, startServer } from './support.mjs';

const MB = 1e6;
const SIZES = [6 * MB, 600 * MB];
const MOST_MEMORY = 300 * MB;
const TURNS = 500;
const MOST_RATIO = 2;

const folder = fs.mkdtempSync(join(tmpdir(), 'carryover-bench-'));
const repository = join(folder, 'shop');
const [peakProbe, peakFile] = [join(folder, 'peak.cjs'), join(folder, 'peak')];

const prose = (turn, length) =>
  `Turn ${turn}: the total in src/cart.js rounds each line, so \`discountedTotal(order)\` is a cent off.\n`
    .repeat(Math.ceil(length / 80))
    .slice(0, length);

class Transcript {
  id = randomUUID();
  path = join(folder, `${this.id}.jsonl`);
  bytes = 0;
  events = 0;

  write(role, content) {
    const place = { sessionId: this.id, cwd: repository, timestamp: new Date().toISOString() };
    const line = `${JSON.stringify({ type: role, uuid: randomUUID(), ...place, message: { role, content } })}\n`;
    fs.appendFileSync(this.path, line);
    this.bytes += line.length;
    this.events += 1;
  }

  useTool(output) {
    const id = `toolu_${randomUUID()}`;
    this.write('assistant', [{ type: 'tool_use', id, name: 'Bash', input: { command: 'npm test' } }]);
    this.write('user', [{ type: 'tool_result', tool_use_id: id, content: output }]);
  }
}

/** A signed-in machine of its own. */
function machineAt(signIn) {
  const home = fs.mkdtempSync(join(folder, 'machine-'));
  fs.writeFileSync(join(home, 'sign-in.json'), JSON.stringify(signIn));
  async function run(args, input = '', variables = {}) {
    const env = { PATH: process.env.PATH, HOME: folder, CARRYOVER_HOME: home, ...variables };
    const child = spawn(process.execPath, args, { env });
    child.stdin.end(input);
    const [output, errors, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
    if (code !== 0) throw new Error(`node ${args.join(' ')} ended with ${code}:\n${errors}`);
    return output;
  }
  return {
    async import(transcript) {
      const output = await run(['--require', peakProbe, BIN, 'import', transcript.path, '--json']);
      return { ...JSON.parse(output).sessions[0], peak: Number(fs.readFileSync(peakFile, 'utf8')) };
    },
    /** Each hook's events are sent before the next hook runs, as they are when turns take seconds. */
    async hook({ id, path }, event, fields) {
      const payload = { session_id: id, transcript_path: path, cwd: repository, hook_event_name: event, ...fields };
      await run([BIN, 'hook', 'claude-code'], JSON.stringify(payload), {
        CLAUDE_PID: process.pid,
        CLAUDE_CODE_SESSION_ID: id,
      });
      while (fs.existsSync(join(home, 'spool/v1/lock'))) await sleep(5);
    },
  };
}

function demandAdded({ new_events: added }, expected) {
  if (added !== expected) throw new Error(`The import added ${added} events, not ${expected}.`);
}

async function measureMemory(signIn, size) {
  const transcript = new Transcript();
  for (let turn = 1; transcript.bytes < size; turn += 1) {
    transcript.write('user', prose(turn, 200));
    for (const length of [500, 4000, 30_000]) transcript.useTool(prose(turn, length));
    if (turn % 500 === 50) transcript.useTool(prose(turn, 5 * MB));
    transcript.write('assistant', prose(turn, 800));
  }
  const start = performance.now();
  const outcome = await machineAt(signIn).import(transcript);
  fs.rmSync(transcript.path);
  demandAdded(outcome, transcript.events);
  return {
    'transcript, MB': Math.round(transcript.bytes / MB),
    events: transcript.events,
    seconds: Math.round((performance.now() - start) / 1000),
    'peak memory, MB': Math.round(outcome.peak / MB),
    met: outcome.peak < MOST_MEMORY,
  };
}

/** Counts every byte that `work` sends to the server, HTTP's own included. */
async function uploadOf(signIn, work) {
  let bytes = 0;
  const { hostname, port } = new URL(signIn.url);
  const meter = createServer((client) => {
    const server = connect(port, hostname).on('error', () => client.destroy());
    client.on('data', (chunk) => (bytes += chunk.length)).on('error', () => server.destroy());
    client.pipe(server).pipe(client);
  });
  await once(meter.listen(0, '127.0.0.1'), 'listening');
  await work(machineAt({ ...signIn, url: `http://127.0.0.1:${meter.address().port}` })).finally(() => meter.close());
  return bytes;
}

async function play(transcript, hook) {
  await hook('SessionStart', { source: 'startup' });
  for (let turn = 1; turn <= TURNS; turn += 1) {
    const [prompt, reply] = [prose(turn, 100), prose(turn, 400)];
    await hook('UserPromptSubmit', { prompt });
    transcript.write('user', prompt);
    transcript.useTool(prose(turn, 1000));
    await hook('PostToolUse', {});
    transcript.write('assistant', reply);
    await hook('Stop', { last_assistant_message: reply });
  }
  await hook('SessionEnd', { reason: 'other' });
}

async function measureUploads(signIn) {
  const [live, past] = [new Transcript(), new Transcript()];
  const captured = await uploadOf(signIn, (machine) => play(live, (...call) => machine.hook(live, ...call)));
  // Capture has sent it all only if an import finds nothing to add.
  demandAdded(await machineAt(signIn).import(live), 0);
  await play(past, () => {});
  const imported = await uploadOf(signIn, async (machine) => demandAdded(await machine.import(past), past.events));
  const ratio = Number((captured / imported).toFixed(2));
  return { turns: TURNS, 'captured, bytes': captured, 'imported, bytes': imported, ratio, met: ratio <= MOST_RATIO };
}

const server = await startServer(folder);
try {
  const notePeak = `require('fs').writeFileSync(${JSON.stringify(peakFile)}, String(process.resourceUsage().maxRSS * 1024))`;
  fs.writeFileSync(peakProbe, `process.on('exit', () => ${notePeak});`);
  execFileSync('git', ['init', '--quiet', repository], { env: { PATH: process.env.PATH, HOME: folder } });
  console.log(describeMachine());
  const uploads = [await measureUploads(server.signIn)];
  console.table(uploads);
  const memory = [];
  for (const size of SIZES) memory.push(await measureMemory(server.signIn, size));
  console.table(memory);
  if ([...uploads, ...memory].some(({ met }) => !met)) process.exitCode = 1;
} finally {
  await server.stop();
  fs.rmSync(folder, { recursive: true, force: true });
}
