import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { saveSignIn } from '#libs/client';
import { quote } from '#libs/harnesses';
import { SecretBox } from '#libs/platform';
import { purposeOf } from '#libs/workspaces';
import { Agent, checkout } from './support/agent.js';
import { Machine } from './support/machine.js';
import { publish, revisionsOf } from './support/team.js';
import { DAY, useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false, env: { CARRYOVER_SECRET_KEY: 'a made-up master key' } });
let admin: Member;
let machine: Machine;

const machineOf = ({ url, key }: { url: string; key: string }) =>
  new Machine({ CARRYOVER_URL: url, CARRYOVER_API_KEY: key });

beforeEach(async () => {
  admin = await world.newMember({ role: 'admin' });
  machine = machineOf(admin);
});
afterEach(() => Machine.disposeAll());

const HEAD = 'schema_version: 1\n';
const short = (id: string) => id.slice('wsrev_'.length).slice(0, 8);
const write = (content: string | Buffer, name = 'carryover.yaml') => writeFileSync(join(machine.folder, name), content);
const workspace = (...args: string[]) => machine.run('workspace', ...args);
const failure = (cause: string, code = 1) => ({ code, stderr: expect.stringContaining(cause) });

/** On a terminal, where it types the answer once it is asked. */
async function answer(question: RegExp, typed: string, ...args: string[]) {
  const line = [...machine.command, ...args].map(quote).join(' ');
  const running = machine.spawn(['script', '-qec', line, '/dev/null'], {}, 'pipe');
  await running.untilPrinted(question);
  running.child.stdin!.write(typed);
  return running.ended;
}
const onLinux = process.platform === 'linux' ? it : it.skip;

describe('a descriptor', () => {
  it('is started and checked with no server, however it is saved', async () => {
    machine = new Machine();
    await machine.json('workspace', 'init');
    const starter = readFileSync(join(machine.folder, 'carryover.yaml'), 'utf8');
    expect(starter).toMatch(/^# yaml-language-server: \$schema=http\S+\/schemas\/workspace-v1.json\n/);
    write(Buffer.from(`\ufeff${starter}thinking: low`.replaceAll('\n', '\r\n'), 'utf16le'));
    write(`\ufeff${HEAD}thinkng: low\n`, 'bad.yaml');
    write('#'.repeat(300_000), 'big.yaml');

    expect(await workspace('init')).toMatchObject(failure('--force'));
    const [good, bad, big] = await Promise.all([
      machine.json('workspace', 'validate'),
      workspace('validate', 'bad.yaml', '--json'),
      workspace('validate', 'big.yaml'),
    ]);
    expect(good.descriptor).toEqual({ schema_version: 1, thinking: 'low' });
    expect(bad).toMatchObject(failure('bad.yaml:2:1: unknown key "thinkng". Did you mean thinking?'));
    expect(JSON.parse(bad.stdout).error).toMatchObject({ code: 'invalid_descriptor', problems: [{ line: 2 }] });
    expect(big).toMatchObject(failure('over the limit'));
  });

  it('goes through diff, apply, log, init and rollback, with a key that can do nothing else', async () => {
    const ci = await admin.post('/v1/keys', { scopes: ['workspace.administer'] });
    machine = machineOf({ url: admin.url, key: ci.key });
    const [first] = await revisionsOf(admin);
    const agent = await Agent.start(admin);
    await agent.close();
    world.clock.advance(3 * DAY);
    write(`${HEAD}retention: { sessions: 2d }\nthinking: off\n`);

    expect(await workspace('diff', '--exit-code')).toEqual({
      code: 1,
      stdout: expect.stringContaining(':\n+ retention.sessions: "2d"\n+ thinking: "off"\n'),
      stderr: 'Its retention would delete now: 1 session.\n',
    });
    expect(await workspace('apply', '--expect', 'zzzz')).toMatchObject(failure('is not zzzz (--expect)'));
    expect(await workspace('apply', '--expect', short(first))).toMatchObject(failure('hour: 1 session.', 0));
    const [second] = await revisionsOf(admin);

    const [log, between, written] = await Promise.all([
      workspace('log'),
      machine.json('workspace', 'diff', short(second), first),
      workspace('init', '-'),
    ]);
    expect(log.stdout).toMatch(
      new RegExp(`\nactive +${short(second)} .* ${admin.about.email} +0\n +${short(first)} .* 1\n$`),
    );
    expect(between.changes).toContainEqual({ field: 'thinking', change: 'removed', from: 'off' });
    expect((await machine.pipe(written.stdout, 'workspace', 'apply', '-')).stdout).toMatch(/^Nothing changed/);
    expect(await machine.json('workspace', 'rollback')).toMatchObject({ id: first, active: true, changed: true });
  });

  it('gets its line for what only the server finds, in the workspace that is named', async () => {
    const { memory_store_id: store } = await admin.post('/v1/workspaces', { name: 'payments' });
    write(`${HEAD}stores:\n  - memory_store_id: ${store}\n`);

    const [refused, taken] = await Promise.all([workspace('apply'), workspace('apply', '--workspace', 'payments')]);
    expect(refused).toMatchObject(failure('carryover.yaml:3:22: stores.0.memory_store_id: is not a store'));
    expect([taken.code, (await revisionsOf(admin, 'payments')).length]).toEqual([0, 2]);
  });

  it('is not rolled back over a revision that came meanwhile', async () => {
    const [first] = await revisionsOf(admin);
    await publish(admin, { thinking: 'low' });

    const gate = await world.holdLock(admin, 'revisions', admin.about.workspaceId);
    const [newer, rollback] = await gate.race(
      () => publish(admin, { thinking: 'high' }),
      () => workspace('rollback', short(first)),
    );
    expect(rollback).toMatchObject(failure('nothing was changed'));
    expect((await revisionsOf(admin))[0]).toBe(newer);
  });
});

describe('a workspace', () => {
  it('gets patterns, a new name and the default, after which "default" stands for it', async () => {
    const { id } = await machine.json('workspace', 'create', 'pay', '--remote', 'git@git.example:pay/*');
    const change = ['--add', 'git.example/till/*', '--remove', 'https://git.example/pay/*'];
    await machine.json('workspace', 'remotes', 'pay', ...change);
    await machine.json('workspace', 'rename', 'pay', 'billing');

    expect(await workspace('set-default', 'billing')).toMatchObject(failure(`rename ${admin.about.workspaceId}`, 0));
    const [shown, again] = await Promise.all([machine.json('workspace', 'show'), workspace('remotes', ...change)]);
    expect(shown).toMatchObject({ id, name: 'billing', is_default: true, remotes: ['git.example/till/*'] });
    expect(again).toMatchObject(failure('--remove: billing has no pattern git.example/pay/*'));

    const saved = new Machine();
    const who = { tenant: { id: admin.about.tenantId, slug: admin.about.tenant }, member: admin.about };
    saveSignIn({ url: admin.url, key: admin.key, who }, saved.env);
    expect((await saved.json('workspace', 'use', 'default')).id).toBe(id);
  });

  it('is restored or purged by a name that another has taken since', async () => {
    const old = await admin.post('/v1/workspaces', { name: 'pay' });
    await machine.json('workspace', 'remove', 'pay');
    const next = await admin.post('/v1/workspaces', { name: 'pay' });

    const [listed, restored, unasked] = await Promise.all([
      workspace('list', '--removed'),
      workspace('restore', 'pay'),
      workspace('purge', 'pay'),
    ]);
    expect(listed.stdout).toContain(`${old.id}  removed`);
    expect([restored, unasked]).toMatchObject([failure('There is a workspace pay already'), failure('--yes')]);
    expect((await machine.json('workspace', 'purge', 'pay', '--yes')).id).toBe(old.id);
    await admin.delete('/v1/workspaces/pay');
    expect(await machine.json('workspace', 'restore', 'pay')).toMatchObject({ id: next.id, removed_at: null });
  });

  onLinux('is purged on a terminal only after a yes', async () => {
    const { id } = await admin.post('/v1/workspaces', { name: 'pay' });
    await admin.delete('/v1/workspaces/pay');

    expect((await answer(/y\/N/, '\n', 'workspace', 'purge', id)).stdout).toContain('Nothing was deleted');
    expect((await answer(/y\/N/, 'y\n', 'workspace', 'purge', id)).stdout).toContain('Purged');
  });

  it('tells an admin what to do when it is not ready, and a member only that it is not', async () => {
    await publish(admin, { requires: [{ name: 'warehouse', type: 'postgres', url: { secret: 'warehouse' } }] });
    const member = machineOf(await world.newMember({ beside: admin }));

    const [full, fixed] = await Promise.all([
      workspace('readiness', '--refresh'),
      member.run('workspace', 'readiness'),
    ]);
    expect(full).toMatchObject({ code: 1, stdout: expect.stringMatching(/warehouse \(requires.0\).*secret set/) });
    expect(fixed).toMatchObject({ code: 1, stdout: expect.stringMatching(/not ready.*\n.*An admin can see why.\n$/) });
    await publish(admin, { retention: { revisions: 1 } });
    const [ready, prewarm, dry] = await Promise.all([
      workspace('readiness'),
      workspace('prewarm'),
      workspace('retention', '--dry-run'),
    ]);
    expect([ready.code, prewarm.code, dry.stdout]).toEqual([0, 0, 'Would delete from default: 2 revisions.\n']);
    expect((await workspace('retention')).stdout).toBe('Deleted from default: 2 revisions.\n');
  });
});

describe('a secret', () => {
  async function stored(name: string) {
    const { tenantId, workspaceId } = admin.about;
    const [{ sealed }] = await world.sql(
      'SELECT * FROM workspace_secrets WHERE workspace_id = $1 AND name = $2',
      workspaceId,
      name,
    );
    return new SecretBox(world.config()).open(tenantId, purposeOf({ workspaceId, name }), sealed);
  }

  it('comes from a pipe or a file, never from an argument, and is never shown', async () => {
    write(Buffer.from('\ufeffcanary\r\nline two\r\n', 'utf16le'), 'key.pem');
    const results = await Promise.all([
      machine.pipe('canary\n', 'secret', 'set', 'piped'),
      machine.run('secret', 'set', 'filed', '--file', 'key.pem', '--json'),
      ...[['a', 'canary'], ['a=canary'], ['a', '--value=canary']].map((args) => machine.run('secret', 'set', ...args)),
    ]);

    expect(results.map(({ code }) => code)).toEqual([0, 0, 2, 2, 2]);
    expect(JSON.stringify(results)).not.toContain('canary');
    expect([await stored('piped'), await stored('filed')]).toEqual(['canary', 'canary\nline two']);
    await machine.json('secret', 'delete', 'piped');
    expect((await machine.json('secret', 'list')).data).toMatchObject([{ name: 'filed' }]);
  });

  onLinux('is typed or pasted unseen', async () => {
    const { code, stdout } = await answer(/not shown/, 'canary\rline two\r', 'secret', 'set', 'typed');

    expect([code, stdout.includes('canary'), await stored('typed')]).toEqual([0, false, 'canary\nline two']);
  });
});

it('renames a project, and gives it a remote that another had', async () => {
  const moved = { git: { ...checkout().git, remote: 'git@git.example:retail/store.git' } };
  const { id } = (await Agent.start(admin)).attachment.project;
  await Agent.start(admin, moved);
  const add = ['project', 'add-remote', 'front', moved.git.remote];

  await machine.json('project', 'rename', 'shop', 'front');
  expect(await machine.run(...add)).toMatchObject(failure('With --take-over it leads here'));
  await machine.json(...add, '--take-over');
  expect((await machine.run('project')).stdout).toContain(`${id}  git.example/acme/shop, git.example/retail/store\n`);
});
