import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterEach, describe, expect, it } from '@jest/globals';
import { findPrograms, installPostgres, openCluster, type ClusterOptions } from '#libs/cluster';
import { query } from '../support/database.js';
import { CHECKOUT, isListening, Machine, occupy } from '../support/machine.js';
import { majorOf, pausingInitdb, REAL_BIN, removeScriptFolders, scriptFolder } from '../support/postgres-wrappers.js';
import { until } from '../support/until.js';

afterEach(async () => {
  await Machine.disposeAll();
  removeScriptFolders();
});

const open = ({ home, env }: Machine, options: Partial<ClusterOptions> = {}) =>
  openCluster({ home, env, throwaway: true, ...options });

/** Opens the cluster in a process that a test can kill. */
function openElsewhere(machine: Machine, env = {}) {
  const script = `
    const { openCluster } = await import(${JSON.stringify(pathToFileURL(join(CHECKOUT, 'dist/libs/cluster/src/index.js')))});
    const cluster = await openCluster({ home: process.env.CARRYOVER_HOME, env: process.env, throwaway: true });
    console.log('open at', cluster.url);
    setInterval(() => {}, 1000);`;
  return machine.spawn([process.execPath, '--input-type=module', '-e', script], env);
}

const remember = (url: string, note: string) =>
  query(url, `SET synchronous_commit = on; CREATE TABLE notes AS SELECT '${note}' AS note`);
const recall = async (url: string) => (await query(url, 'SELECT note FROM notes'))[0].note;

async function stoppedCluster() {
  const machine = new Machine();
  const cluster = await open(machine);
  await remember(cluster.url, 'kept');
  const { port } = machine.postgres()!;
  await cluster.close();
  return { machine, port, data: join(machine.home, 'postgres/data') };
}

describe('a private cluster', () => {
  it('is UTF-8, on loopback, behind a private password, and gives the application no superuser', async () => {
    const machine = new Machine();
    const { url, superuserUrl } = await open(machine);

    const rights = 'SELECT rolsuper, rolbypassrls, rolcreaterole FROM pg_roles WHERE rolname = current_user';
    expect(await query(url, rights)).toEqual([{ rolsuper: false, rolbypassrls: false, rolcreaterole: true }]);
    expect(await query(url, `SELECT lower('É') AS lower, length('连接') AS length`)).toEqual([
      { lower: 'é', length: 2 },
    ]);
    const reach = `SELECT current_setting('listen_addresses') AS tcp, current_setting('unix_socket_directories') AS unix,
                          (SELECT array_agg(DISTINCT auth_method) FROM pg_hba_file_rules) AS methods`;
    expect(await query(superuserUrl, reach)).toEqual([{ tcp: '127.0.0.1', unix: '', methods: ['scram-sha-256'] }]);
    const guess = Object.assign(new URL(url), { password: 'wrong' }).href;
    await expect(query(guess, 'SELECT')).rejects.toThrow('password authentication failed');

    const modeOf = (path: string) => statSync(path).mode & 0o777;
    expect(modeOf(join(machine.home, 'postgres/cluster.json'))).toBe(0o600);
    expect([machine.folder, machine.home].map(modeOf)).toEqual([0o700, 0o700]);
  });

  it('is made once when several open it at once, and stops when the last of them leaves', async () => {
    const machine = new Machine();
    const [first, second, third] = await Promise.all([open(machine), open(machine), open(machine)]);
    const { port } = machine.postgres()!;
    expect([second.url, third.url]).toEqual([first.url, first.url]);

    await first.close();
    expect(await query(third.url, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
    await Promise.all([second.close(), third.close()]);
    expect(machine.postgres()).toBeUndefined();
    expect(await isListening(port)).toBe(false);
  });

  it('is adopted after its owner is killed, and then stopped', async () => {
    const machine = new Machine();
    const owner = openElsewhere(machine);
    await owner.untilPrinted(/open at/);
    const before = machine.postgres()!;
    await owner.stop('SIGKILL');

    const cluster = await open(machine);
    expect(machine.postgres()).toEqual(before);
    await cluster.close();
    expect(await isListening(before.port)).toBe(false);
  });

  it('comes back with its data when Postgres itself is killed', async () => {
    const machine = new Machine();
    const stop = new AbortController();
    const cluster = await open(machine, { signal: stop.signal });
    await remember(cluster.url, 'kept');
    const watching = cluster.keepRunning();
    const { pid } = machine.postgres()!;

    process.kill(pid, 'SIGKILL');
    await until('another Postgres starts', () => (machine.postgres()?.pid ?? pid) !== pid);
    expect(await until('it answers', () => recall(cluster.url).catch(() => undefined))).toBe('kept');
    stop.abort();
    await watching.catch((error) => expect(error.name).toBe('AbortError'));
  });

  it('is made afresh after a crash in the middle of initdb', async () => {
    const machine = new Machine();
    const initdb = pausingInitdb(machine.home);
    const owner = openElsewhere(machine, { CARRYOVER_PG_BIN: initdb.bin });
    await initdb.untilPaused();
    await owner.stop('SIGKILL');

    const { url } = await open(machine);
    expect(await query(url, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
    expect(readdirSync(join(machine.home, 'postgres')).filter((name) => name.startsWith('draft'))).toEqual([]);
  });

  it('starts over a stale pid file, and leaves alone the process that now has that id', async () => {
    const { machine, data, port } = await stoppedCluster();
    // The hardest case: the id is now another Postgres's, run by the same account.
    const neighbour = new Machine();
    const other = await open(neighbour);
    const stale = [neighbour.postgres()!.pid, data, 0, port, '', '127.0.0.1', '', 'ready   ', ''].join('\n');

    for (const content of [stale, '']) {
      writeFileSync(join(data, 'postmaster.pid'), content);
      const cluster = await open(machine);
      expect(await recall(cluster.url)).toBe('kept');
      await cluster.close();
    }
    expect(await query(other.url, 'SELECT 1 AS one')).toEqual([{ one: 1 }]);
  });

  it('moves to another port when its own is taken', async () => {
    const { machine, port } = await stoppedCluster();
    const squatter = await occupy(port);
    const { url } = await open(machine);
    expect(new URL(url).port).not.toBe(String(port));
    expect(await recall(url)).toBe('kept');
    await squatter.release();
  });

  it('goes with its data folder when that is moved, and is shared with no copy of it', async () => {
    const { machine } = await stoppedCluster();
    const [moved, copy] = [new Machine(), new Machine()];
    renameSync(machine.home, moved.home);
    const original = await open(moved);
    // While it runs, so that the copy has its pid file as well as its passwords.
    execFileSync('cp', ['-R', moved.home, copy.home]);

    const copied = await open(copy);
    await query(copied.url, `UPDATE notes SET note = 'changed'`);
    expect([await recall(original.url), await recall(copied.url)]).toEqual(['kept', 'changed']);
  });

  it('makes no new cluster, and keeps the passwords, while its data is away', async () => {
    const { machine, data } = await stoppedCluster();

    renameSync(data, `${data}-away`);
    await expect(open(machine)).rejects.toThrow(`${data} is missing`);
    renameSync(`${data}-away`, data);

    expect(await recall((await open(machine)).url)).toBe('kept');
  });

  it('says why it cannot start, and keeps the data', async () => {
    const { machine, data } = await stoppedCluster();
    const record = join(machine.home, 'postgres/cluster.json');
    const [settings, passwords] = [readFileSync(join(data, 'postgresql.conf')), readFileSync(record, 'utf8')];

    appendFileSync(join(data, 'postgresql.conf'), 'no_such_setting = 1\n');
    await expect(open(machine)).rejects.toThrow(/Postgres could not start[^]*no_such_setting/);
    writeFileSync(join(data, 'postgresql.conf'), settings);

    const otherMajor = scriptFolder({ postgres: 'echo "postgres (PostgreSQL) 99.1"', initdb: '' });
    await expect(open(machine, { env: { CARRYOVER_PG_BIN: otherMajor } })).rejects.toThrow(
      `holds Postgres 99, but the data folder was made by Postgres ${majorOf(machine.home)}`,
    );

    rmSync(record);
    await expect(open(machine)).rejects.toThrow(/cluster\.json.* is missing/);
    writeFileSync(record, passwords.slice(0, 60));
    await expect(open(machine)).rejects.toThrow(/cluster\.json.* is damaged/);
    writeFileSync(record, '{"version":2}');
    await expect(open(machine)).rejects.toThrow('newer Carryover');

    writeFileSync(record, `\uFEFF${passwords.replaceAll('\n', '\r\n')}`);
    expect(await recall((await open(machine)).url)).toBe('kept');
  });
});

describe("Postgres's programs", () => {
  const pretend = (version: string) =>
    scriptFolder({ postgres: `echo "postgres (PostgreSQL) ${version}"`, initdb: '' });
  const nowhere = (PATH = '') => ({ env: { PATH }, installFolder: scriptFolder({}), systemPlaces: [] });

  it('are the first of a supported version, or of the version that made the data', () => {
    const [old, broken, beta, wanted] = [
      pretend('14.9'),
      scriptFolder({ postgres: 'exit 1', initdb: '' }),
      pretend('19beta1'),
      pretend('16.2'),
    ];
    const search = nowhere([old, broken, beta, wanted].join(':'));
    expect(findPrograms(search)?.major).toBe(19);
    expect(findPrograms({ ...search, major: 16 })?.major).toBe(16);
    expect(findPrograms({ ...search, major: 17 })).toBeUndefined();
  });

  it("are found in a system's versioned folders, the newest first, but not in a conda environment that is unfinished or moved", () => {
    const place = scriptFolder({});
    for (const [name, version] of [
      ['15', '15.1'],
      ['17', '17.1'],
      ['postgresql-18', '18.1'],
      ['postgresql-19', '19.1'],
    ] as const) {
      mkdirSync(join(place, name));
      symlinkSync(pretend(version), join(place, name, 'bin'));
    }
    for (const name of ['postgresql-18', 'postgresql-19']) mkdirSync(join(place, name, 'conda-meta'));
    writeFileSync(join(place, 'postgresql-19/carryover-installed-at'), '/old/place/postgresql-19');
    expect(findPrograms({ ...nowhere(), systemPlaces: [place] })?.major).toBe(17);
  });

  it('are looked for nowhere else when CARRYOVER_PG_BIN is wrong', () => {
    const env = { PATH: REAL_BIN, CARRYOVER_PG_BIN: scriptFolder({}) };
    expect(() => findPrograms({ ...nowhere(), env })).toThrow(/CARRYOVER_PG_BIN is .* holds no "postgres"/);
  });

  it('are not installed when the user says no', async () => {
    const managers = scriptFolder({ micromamba: 'touch "$0.ran"' });
    const asked: string[] = [];
    const confirm = async (question: string) => asked.push(question) < 0;
    await expect(installPostgres({ ...nowhere(managers), confirm })).rejects.toThrow('CARRYOVER_PG_BIN');
    expect(asked).toEqual([expect.stringMatching(/Install Postgres 18 from conda-forge into /)]);
    expect(existsSync(join(managers, 'micromamba.ran'))).toBe(false);
  });

  it('are asked of conda-forge alone, and a failure is named with the ways out', async () => {
    const search = nowhere(scriptFolder({ mamba: 'exit 7' }));
    await expect(installPostgres({ ...search, major: 16 })).rejects.toThrow(
      /Postgres 16.* not found[^]*--override-channels --channel conda-forge postgresql=16" ended with 7[^]*DATABASE_URL/,
    );
  });

  it('come from the next package manager when one fails', async () => {
    const place = scriptFolder({});
    mkdirSync(join(place, '16'));
    const managers = scriptFolder({
      conda: 'exit 1',
      sudo: 'shift; [ "$1" = true ] || exec "$@"',
      'apt-get': `[ "$3 $4" != 'install postgresql-16' ] || /bin/ln -s '${pretend('16.2')}' '${place}/16/bin'`,
    });
    expect(await installPostgres({ ...nowhere(managers), systemPlaces: [place], major: 16 })).toMatchObject({
      major: 16,
    });
  });
});
