import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, mkdtempSync, readFileSync, rmSync, statSync } from 'node:fs';
import { tmpdir, userInfo } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { CHECKOUT, Machine, whoAmI } from '../support/machine.js';

const INSTALL_MS = 400_000;
const isRoot = userInfo().uid === 0;
const idOfNobody = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
const ordinaryUser = isRoot ? { uid: idOfNobody('-u'), gid: idOfNobody('-g') } : undefined;

const npm = (...args: string[]) =>
  execFileSync('npm', [...args, '--loglevel=error'], { cwd: CHECKOUT, env: process.env, encoding: 'utf8' });

function fromTarball(prefix: string) {
  const [{ filename }] = JSON.parse(npm('pack', '--json', '--pack-destination', prefix));
  npm('install', '--global', '--prefix', prefix, '--prefer-offline', '--ignore-scripts', join(prefix, filename));
}

/** Installs what is committed. It builds from nothing, which is slow, so only `npm run test:git-install` does it. */
function fromGit(prefix: string) {
  npm('install', '--global', '--prefix', prefix, '--prefer-offline', '--install-links', `git+file://${CHECKOUT}`);
}

const install = process.env.TEST_INSTALL_FROM === 'git' ? fromGit : fromTarball;

describe(`installed outside the checkout (${install.name})`, () => {
  let prefix: string;

  beforeAll(() => {
    prefix = mkdtempSync(join(tmpdir(), 'carryover prefix-'));
    chmodSync(prefix, 0o755);
    install(prefix);
    // Root's own Node may be out of another user's reach.
    if (isRoot) copyFileSync(process.execPath, join(prefix, 'bin/node'));
  }, INSTALL_MS);
  afterEach(() => Machine.disposeAll());
  afterAll(() => rmSync(prefix, { recursive: true, force: true }));

  function ordinaryMachine() {
    const machine = new Machine({ CARRYOVER_HOME: undefined }, ordinaryUser);
    machine.env.PATH = `${prefix}/bin:${machine.env.PATH}`;
    machine.command = ['carryover'];
    return machine;
  }

  it('knows its version', async () => {
    const { version } = JSON.parse(readFileSync(join(CHECKOUT, 'package.json'), 'utf8'));
    expect(await ordinaryMachine().run('--version')).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' });
  });

  it('serves for an ordinary user from ~/.carryover, survives kill -9, and plays the demo', async () => {
    const machine = ordinaryMachine();
    const home = join(machine.folder, '.carryover');
    machine.home = home;
    const first = machine.start('serve');
    await first.untilPrinted(/^ +carryover demo$/m);
    await first.stop('SIGKILL');

    const second = machine.start('serve');
    const url = await second.url();
    const [script] = /\/assets\/[^"]+\.js/.exec(await (await fetch(url)).text())!;
    expect((await fetch(url + script)).status).toBe(200);
    expect(await whoAmI(machine.signIn())).toMatchObject({ status: 200, member: { role: 'admin' } });
    expect(await machine.run('demo')).toMatchObject({ code: 0, stderr: '' });
    expect(statSync(join(home, 'postgres/data')).uid).toBe(ordinaryUser?.uid ?? userInfo().uid);
    expect((await second.stop()).code).toBe(0);
    expect(machine.postgres()).toBeUndefined();
  });
});
