// Prints the path of a program that tests need, installing it first if it is missing: test-program.mjs NAME
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findOnPath, findPrograms, installPostgres, SHARED_PROGRAMS, withLock } from '#libs/cluster';
import { root } from './lib.mjs';

const PROGRAMS = join(root, 'test/programs');
const INSTALLED = join(PROGRAMS, 'installed');

const onPath = (name) => findOnPath(name, process.env);
const runs = (path) => path !== undefined && spawnSync(path, ['--version'], { env: {} }).status === 0;
const attempt = (program, ...args) => spawnSync(program, args, { cwd: PROGRAMS, stdio: ['ignore', 2, 2] }).status === 0;

function fromApt(...names) {
  const apt = [...(process.getuid() === 0 ? [] : ['sudo', '-n']), 'apt-get', '-q', '-y'];
  return attempt(...apt, 'update') && attempt(...apt, 'install', '--no-install-recommends', ...names);
}

function fromCondaForge(prefix, ...names) {
  const conda = ['micromamba', 'mamba', 'conda'].find(onPath);
  if (!conda) return false;
  rmSync(prefix, { recursive: true, force: true });
  return attempt(conda, 'create', '-y', '-q', '-p', prefix, '--override-channels', '-c', 'conda-forge', ...names);
}

function redisServer() {
  const prefix = join(INSTALLED, 'redis');
  const find = () => [onPath('redis-server'), join(prefix, 'bin/redis-server')].find(runs);
  const fromConda = () => fromCondaForge(prefix, 'redis-server');
  const fromHomebrew = () => attempt('brew', 'install', 'redis');
  for (const install of [fromConda, fromHomebrew, () => fromApt('redis-server')]) if (!find()) install();
  return find();
}

function chromium() {
  const onMac = '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome';
  const find = () => [...['chromium', 'chromium-browser', 'google-chrome'].map(onPath), onMac].find(runs);
  if (!find()) fromApt('chromium');
  return find();
}

/** Unpacked and not installed, since installing it would start a server. */
function sshd() {
  const unpacked = join(INSTALLED, 'sshd');
  const find = () => ['/usr/sbin/sshd', join(unpacked, 'usr/sbin/sshd')].find(existsSync);
  if (!find() && fromApt('openssh-client', 'libwrap0')) {
    mkdirSync(unpacked, { recursive: true });
    attempt('sh', '-c', 'cd "$0" && apt-get -q download openssh-server && dpkg -x openssh-server*.deb .', unpacked);
  }
  // As root, it does not start without the account that installing it would have made.
  if (process.getuid() === 0 && spawnSync('id', ['sshd']).status !== 0)
    attempt('/usr/sbin/useradd', '--system', '--home-dir=/run/sshd', '--shell=/usr/sbin/nologin', 'sshd');
  return find();
}

/** Debian's, unpacked for the same reason. `libraries` are those that it needs and a small system lacks. */
function unpackedServer(name, ...libraries) {
  const unpacked = join(INSTALLED, name);
  const starts = (path) => spawnSync(path, ['-V']).status === 0;
  const find = () => [`/usr/sbin/${name}`, join(unpacked, 'usr/sbin', name)].find(starts);
  if (!find() && fromApt(...libraries)) {
    mkdirSync(unpacked, { recursive: true });
    attempt('sh', '-c', 'cd "$0" && rm -f ./*.deb && apt-get -q download "$1" && dpkg -x ./*.deb .', unpacked, name);
  }
  return find();
}

function dockerCompose() {
  const prefix = join(INSTALLED, 'docker-compose');
  const find = () => [join(prefix, 'bin/docker-compose'), '/usr/libexec/docker/cli-plugins/docker-compose'].find(runs);
  if (!find()) fromCondaForge(prefix, 'docker-compose');
  return find();
}

/** Always the pinned copy, never one that the machine has. */
function agent(program, name) {
  const manifest = (folder) => {
    const path = join(folder, 'package.json');
    return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
  };
  const path = join(PROGRAMS, 'node_modules/.bin', program);
  const pinned = manifest(PROGRAMS).dependencies[name];
  const ready = () => existsSync(path) && manifest(join(PROGRAMS, 'node_modules', name))?.version === pinned;
  if (!ready()) attempt('npm', 'ci', '--prefix', PROGRAMS, '--ignore-scripts=false', '--loglevel=error');
  return ready() ? path : undefined;
}

/** Those of the slow suite. opencode's package for one platform saves fetching the three others that npm would pick. */
function slowAgent(name, program) {
  const folder = join(PROGRAMS, 'slow');
  const read = (path) => (existsSync(join(folder, path)) ? JSON.parse(readFileSync(join(folder, path), 'utf8')) : {});
  const pinned = read('package-lock.json').packages[`node_modules/${name}`]?.version;
  // npm writes this file last, so an install that was cut short is done again.
  const ready = () => read('node_modules/.package-lock.json').packages?.[`node_modules/${name}`]?.version === pinned;
  if (pinned && !ready()) attempt('npm', 'ci', '--prefix', folder, '--ignore-scripts', '--loglevel=error');
  return pinned && ready() ? join(folder, 'node_modules', program) : undefined;
}

const OPENCODE = `opencode-${process.platform}-${process.arch}`;
const SLOW_AGENTS = {
  gemini: () => slowAgent('@google/gemini-cli', '.bin/gemini'),
  opencode: () => slowAgent(OPENCODE, `${OPENCODE}/bin/opencode`),
  pi: () => slowAgent('@mariozechner/pi-coding-agent', '.bin/pi'),
};

/** The path is that of the bin folder, as CARRYOVER_PG_BIN takes it. */
async function postgres(major) {
  const search = { env: { ...process.env, CARRYOVER_PG_BIN: '' }, installFolder: INSTALLED, major };
  return (findPrograms(search) ?? (await installPostgres(search))).bin;
}

/** A Postgres of its own that has the extension, where the account that runs it can reach it. */
function pgvector() {
  const prefix = join(process.getuid() === 0 ? SHARED_PROGRAMS : INSTALLED, 'pgvector');
  const receipt = join(prefix, 'installed');
  if (!existsSync(receipt) && fromCondaForge(prefix, 'postgresql=18', 'pgvector>=0.8')) writeFileSync(receipt, '');
  return existsSync(receipt) ? join(prefix, 'bin') : undefined;
}

const FINDERS = {
  chromium,
  claude: () => agent('claude', '@anthropic-ai/claude-code'),
  codex: () => agent('codex', '@openai/codex'),
  'docker-compose': dockerCompose,
  nginx: () => unpackedServer('nginx', 'libpcre2-8-0'),
  pgbouncer: () => unpackedServer('pgbouncer', 'libc-ares2', 'libevent-2.1-7'),
  pgvector,
  'redis-server': redisServer,
  sshd,
  ...SLOW_AGENTS,
  'postgres-15': () => postgres(15),
  'postgres-18': () => postgres(18),
};

const name = process.argv[2];
try {
  if (!Object.hasOwn(FINDERS, name)) throw new Error(`Choose one of: ${Object.keys(FINDERS).join(', ')}.`);
  mkdirSync(INSTALLED, { recursive: true });
  // One `npm ci` installs all the agents of a suite.
  const lock = name in SLOW_AGENTS ? 'slow' : name === 'codex' ? 'claude' : name;
  const path = await withLock(join(INSTALLED, 'locks', lock), async () => FINDERS[name]());
  if (!path) throw new Error(`No package manager on this machine could install ${name}.`);
  console.log(path);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
