// Capture rules, pauses, routing and the barrier, as the real hook meets them on a real server.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { flush, pauseCapture, readBacklog, resumeCapture, UploadLock } from '#libs/client';
import { findRecorder } from '#libs/harnesses';
import type { Actor } from '../apps/cli/src/demo/actor.js';
import { Agent } from './support/agent.js';
import { Laptop } from './support/laptop.js';
import { Machine } from './support/machine.js';
import { connectMcp } from './support/mcp.js';
import { publish } from './support/team.js';
import { until } from './support/until.js';
import { type Member, useWorld } from './support/world.js';

const world = useWorld();
let admin: Member;
let laptop: Laptop;

beforeEach(async () => {
  admin = await world.newMember({ role: 'admin' });
  laptop = await Laptop.of(admin);
});
afterEach(async () => {
  await world.admin.maintenance.set(false);
  await Machine.disposeAll();
});

const EXCLUDED = { capture: { exclude: ['git.example/acme/*'] } };
const NO_OUTPUT = { capture: { tool_output: false } };

const wire = () => JSON.stringify(laptop.network.requests);
const paths = () => [...new Set(laptop.network.requests.map(({ path }) => path))];
const send = () => flush(laptop.spool, findRecorder);
const shown = async (...args: string[]) => (await laptop.launch([...laptop.command, ...args]).ended).stdout;
const inRepository = async (...args: string[]) => JSON.parse(await shown(...args, '--json'));

/** Returns what the person was told. */
async function turn(actor: Actor, prompt: string) {
  const { systemMessage } = await actor.prompt(prompt);
  actor.useTool('Bash', { command: `run ${prompt}` }, `output of ${prompt}`);
  await actor.reply(`Did: ${prompt}`);
  return systemMessage;
}

/** Runs hooks with the uploader kept away, so that their notes stay to be seen. */
async function withoutUploader(work: () => Promise<unknown>) {
  const lock = (await until('the lock is free', () => UploadLock.tryAcquire(laptop.spool))) as UploadLock;
  await work().finally(() => lock.release());
}

describe('a repository outside the rules', () => {
  it('sends and spools nothing, also while the server is away, and the person is told once', async () => {
    await publish(admin, EXCLUDED);
    const [online, offline] = [laptop.actor(), laptop.actor()];
    const notice = { systemMessage: expect.stringMatching(/not recorded: .*workspace default leave out this repo/) };

    await withoutUploader(async () => {
      expect([await online.start(), await turn(online, 'canary')]).toEqual([notice, undefined]);
      laptop.network.down();
      expect([await offline.start(), await turn(offline, 'canary')]).toEqual([notice, undefined]);
      await laptop.network.up();
      await publish(admin);
      await online.start('compact');
      await Promise.all([online.end(), offline.end()]);
      expect(laptop.onDisk()).not.toMatch(/canary|shop/);
    });
    await online.start('resume');
    await send();

    expect(paths()).toEqual(['/v1/capture_rules']);
    expect(wire()).not.toMatch(/canary|shop/);
  });

  it('is not named by the MCP bridge, whose tools then need a project', async () => {
    const { attachment } = await Agent.start(admin, { git: { remote: 'git@git.example:open/docs.git' } });
    await publish(admin, EXCLUDED);
    const [command, ...args] = [...laptop.command, 'mcp'];
    const mcp = await connectMcp(new StdioClientTransport({ command, args, cwd: laptop.repository, env: laptop.env }));
    const note = { path: '/a.md', content: 'walrus' };

    const refused = await mcp.attempt('write_memory', note);
    await mcp.call('write_memory', { ...note, project: attachment.project.id }).finally(() => mcp.client.close());

    expect(refused).toMatchObject({ failed: true, text: expect.stringMatching(/leave out this repo.*must be given/) });
    expect(wire()).not.toMatch(/carryover-context|shop/);
  });

  it('is not named by commands that are run by hand, which ask for a project', async () => {
    const { project } = (await Agent.start(admin, { git: { remote: 'git@git.example:open/docs.git' } })).attachment;
    await admin.post(`/v1/memory_stores/${project.memory_store_id}/write`, { path: '/a.md', content: 'walrus' });
    await publish(admin, EXCLUDED);
    const run = (...args: string[]) => laptop.launch([...laptop.command, ...args]).ended;

    const [list, write, handoff, search, addressed] = await Promise.all([
      run('memory', 'list'),
      run('memory', 'write', 'b.md', 'README.md'),
      run('handoff', 'create', 'Half done'),
      run('search', 'walrus'),
      inRepository('handoff', 'create', 'Half done', '--project', 'docs'),
    ]);

    for (const refused of [list, write, handoff])
      expect(refused).toMatchObject({ code: 1, stderr: expect.stringMatching(/leave out this repo.*Use --project/) });
    expect([search.stdout, addressed.project_id]).toEqual([expect.stringContaining('/a.md'), project.id]);
    expect(wire()).not.toContain('shop');
  });

  it("is named as the cause when it is the demo's", async () => {
    await publish(admin, { capture: { remotes: ['git.example/acme/*'] } });

    const { code, stderr } = await laptop.run('demo');

    expect([code, stderr]).toEqual([1, expect.stringMatching(/demo-shop.*rules of the workspace default leave out/)]);
  });

  it('is shown by `capture` and `doctor`, as a pause is', async () => {
    await publish(admin, EXCLUDED);
    const { paused_until } = await inRepository('capture', 'pause', '--for', '2h');
    const [status, { checks }] = await Promise.all([inRepository('capture'), inRepository('doctor')]);

    expect((Date.parse(paused_until) - Date.now()) / 3_600_000).toBeCloseTo(2, 1);
    expect(status).toMatchObject({
      recorded: false,
      allowed: false,
      paused_until,
      workspace: { name: 'default', by: 'default' },
      rules: EXCLUDED.capture,
    });
    expect(checks.find(({ name }) => name === 'capture')).toMatchObject({
      status: 'warning',
      detail: expect.stringMatching(/is paused.*leave out this repository/),
    });
    expect(await shown('capture', 'resume')).toContain('on again');
    expect(wire()).not.toContain('shop');
  });
});

describe('a session', () => {
  it('spools no tool output, and keeps its rules when later ones would leave it out', async () => {
    await publish(admin, NO_OUTPUT);
    const actor = laptop.actor();
    await actor.start();
    await publish(admin, EXCLUDED);
    await actor.start('resume');
    await withoutUploader(() => turn(actor, 'one'));
    let spooled = '';
    laptop.network.fate = ({ path }) => {
      if (path.endsWith('/events')) spooled += laptop.onDisk();
      return 'pass';
    };
    await send();

    expect(spooled).toContain('run one');
    expect(spooled).not.toContain('output of');
    expect(await laptop.conversation(actor)).toEqual(['one', 'Did: one']);
    expect(wire()).not.toContain('output of');
  });

  it('spools none that a hook itself is given, either', async () => {
    await publish(admin, NO_OUTPUT);
    async function fire(hook_event_name: string, fields = {}) {
      const common = { conversation_id: 'c1', cursor_version: '3.1.0', workspace_roots: [laptop.repository] };
      const { child, ended } = laptop.spawn([...laptop.command, 'hook', 'cursor'], {}, 'pipe');
      child.stdin!.end(JSON.stringify({ ...common, hook_event_name, ...fields }));
      await ended;
    }
    await fire('sessionStart');

    await withoutUploader(async () => {
      const call = { tool_name: 'Shell', tool_use_id: 't1', tool_input: { command: 'run one' } };
      await fire('postToolUse', { ...call, tool_output: 'output of one' });
      expect(laptop.onDisk()).toContain('run one');
      expect(laptop.onDisk()).not.toContain('output of');
    });
  });

  it('that was spooled under stale rules is dropped before it is named', async () => {
    await laptop.actor({ cwd: laptop.folder }).start();
    await laptop.settled();
    laptop.network.down();
    await publish(admin, EXCLUDED);
    const actor = laptop.actor();
    await turn(actor, 'canary');
    await laptop.settled();
    expect(laptop.onDisk()).toContain('canary');

    await laptop.network.up();
    await send();
    expect(await turn(actor, 'canary')).toContain('not recorded');
    expect(wire()).not.toMatch(/canary|shop/);
    expect(laptop.onDisk()).not.toContain('canary');
  });

  it("that was spooled with no rules known waits out a proxy's 404, and is then stripped", async () => {
    await publish(admin, NO_OUTPUT);
    laptop.network.fate = () => 404;
    const actor = laptop.actor();
    await turn(actor, 'one');
    await laptop.settled();
    expect([paths(), laptop.onDisk()]).toEqual([['/v1/capture_rules'], expect.stringContaining('output of')]);

    laptop.network.fate = ({ path }) => (path.endsWith('/events') ? 'cut' : 'pass');
    await send();
    expect(wire()).toContain('run one');
    expect(wire() + laptop.onDisk()).not.toContain('output of');
  });

  it('is recorded by a server that is older than the rules, unless that refuses it', async () => {
    laptop.network.fate = (request) => {
      request.path = request.path.replace('capture_rules', 'no_such_route');
      return 'pass';
    };
    const actor = laptop.actor();
    await turn(actor, 'one');
    await publish(admin, EXCLUDED);
    expect(await turn(laptop.actor(), 'canary')).toContain('not recorded');
    await send();

    expect(await laptop.conversation(actor)).toEqual(['one', 'Did: one']);
    expect(wire() + laptop.onDisk()).not.toContain('canary');
  });
});

describe('a pause', () => {
  it('leaves a gap in a session that spans it, though all is read only afterwards', async () => {
    const actor = laptop.actor();
    const append = (record: object) => fs.appendFileSync(actor.transcript, `${JSON.stringify(record)}\n`);
    await actor.start();
    await withoutUploader(async () => {
      await turn(actor, 'before');
      pauseCapture(laptop.spool);
      expect(await turn(actor, 'canary')).toContain('paused');
      append({ type: 'assistant', message: { content: 'An undated canary' } });
      laptop.git('commit', '--allow-empty', '-m', 'canary');
      expect(await actor.prompt('canary again')).toEqual({});
      expect(laptop.onDisk()).not.toContain('canary');

      const { until: end } = pauseCapture(laptop.spool, 1);
      await until('the pause has run out', () => Date.now() > end!);
      await actor.reply('A late answer to the canary');
      await actor.prompt('after');
      const timestamp = new Date().toISOString();
      append({ type: 'user', isCompactSummary: true, timestamp, message: { content: 'We spoke of a canary' } });
      await actor.reply('Did: after');
    });
    await send();

    expect(await laptop.conversation(actor)).toEqual(['before', 'Did: before', 'after', 'Did: after']);
    expect(wire() + laptop.onDisk()).not.toContain('canary');
  });

  it('keeps a session that begins in it from the server until its first prompt afterwards', async () => {
    pauseCapture(laptop.spool);
    const actor = laptop.actor();
    await actor.start();
    await turn(actor, 'canary');
    await actor.end();
    await actor.start('resume');
    await laptop.settled();
    expect(wire()).not.toContain('shop');

    resumeCapture(laptop.spool);
    expect(await actor.prompt('after')).toHaveProperty('hookSpecificOutput');
    await send();
    expect(await laptop.conversation(actor)).toEqual(['after']);
    expect(wire()).not.toContain('canary');
  });

  it('is not ended by damage to its file', async () => {
    fs.writeFileSync(join(laptop.home, 'pauses.json'), '{"version":1,"pau');
    expect((await laptop.actor().start()).systemMessage).toContain('paused');
  });
});

it("records and lists in the workspace whose pattern matches, by that one's rules, unless one is chosen", async () => {
  const payments = await admin.post('/v1/workspaces', { name: 'payments', remotes: ['git.example/acme/*'] });
  await admin.post(`/v1/memory_stores/${payments.memory_store_id}/memories`, { path: '/a.md', content: 'walrus' });
  await publish(admin, EXCLUDED);
  laptop.network.down();
  await turn(laptop.actor(), 'routed');
  await laptop.network.up();
  await send();

  const [sessions, shared, chosen, hook] = await Promise.all([
    inRepository('sessions'),
    shown('memory', 'list', '--shared'),
    inRepository('whoami', '--workspace', 'default'),
    laptop.actor({ env: { CARRYOVER_WORKSPACE: 'default' } }).start(),
  ]);
  expect(sessions.data).toMatchObject([{ title: 'routed', workspace_id: payments.id }]);
  expect(shared).toContain('/a.md');
  expect(chosen.workspace_id).toBe(admin.about.workspaceId);
  expect(hook.systemMessage).toContain('not recorded');
});

describe('a session that is turned away', () => {
  it('by the barrier holds up no other, and is delivered afterwards, once and in order', async () => {
    const [running, held] = [laptop.actor(), laptop.actor()];
    await running.start();
    await laptop.settled();
    await world.admin.maintenance.set(true);

    expect((await held.start()).systemMessage).toMatch(/maintenance.*sent later/);
    expect(await turn(held, 'one')).toBeUndefined();
    await laptop.settled();
    expect(await turn(running, 'still here')).toBeUndefined();
    await laptop.settled();
    expect(await laptop.conversation(running)).toEqual(['still here', 'Did: still here']);
    expect(await laptop.session(held)).toBeUndefined();

    await world.admin.maintenance.set(false);
    await turn(held, 'two');
    await laptop.settled();
    expect(await laptop.conversation(held)).toEqual(['one', 'Did: one', 'two', 'Did: two']);
  });

  it('by a removed workspace holds up no other, and is kept until one that takes it adopts it', async () => {
    await admin.post('/v1/workspaces', { name: 'payments' });
    await admin.post('/v1/workspaces', { name: 'strict' });
    await publish(admin, EXCLUDED, 'strict');
    const env = { CARRYOVER_WORKSPACE: 'payments' };
    const [running, held] = [laptop.actor({ env }), laptop.actor({ env })];
    await running.start();
    await laptop.settled();
    await admin.delete('/v1/workspaces/payments');

    expect(await turn(held, 'held')).toMatch(/"payments" has been removed.*sent later/);
    await turn(running, 'still here');
    const refused = await laptop.run('flush', '--adopt', '--workspace', 'strict');
    expect(refused.stderr).toContain('flush --adopt --workspace NAME');
    expect(readBacklog(laptop.spool).sessions).toBe(1);
    expect(wire()).toContain('Did: still here');

    await laptop.json('flush', '--adopt', '--workspace', 'default');
    expect(await laptop.conversation(held)).toEqual(['held', 'Did: held']);
  });
});
