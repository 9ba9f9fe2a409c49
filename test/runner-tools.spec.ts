import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { markFolder } from '../apps/cli/src/runner/memory/store-folder.js';
import { Reach } from '../apps/cli/src/runner/reach.js';
import { toolEnvironment } from '../apps/cli/src/runner/tools/environment.js';
import { Toolbox } from '../apps/cli/src/runner/tools/toolbox.js';
import { enterWorkdir } from '../apps/cli/src/runner/workdir.js';
import { isRunning, pidsIn } from './support/processes.js';
import { until } from './support/until.js';

let top: string, workdir: string, tools: Toolbox;

beforeEach(() => {
  top = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "carryover tools'-")));
  const reach = new Reach({ root: `${top}/in/root`, allowed: [`${top}/in`], home: `${top}/in/home` }, 'sesn_ours');
  workdir = enterWorkdir(null, reach);
  const env = { PATH: process.env.PATH, HOME: top, CARRYOVER_API_KEY: 'cok_1', SDK_KEY: 'Bearer cok_1', EDITOR: 'ed' };
  tools = new Toolbox(workdir, reach, toolEnvironment(env, 'cok_1'));
});

afterEach(async () => {
  await tools.close();
  fs.rmSync(top, { recursive: true });
});

const use = (name, input, signal = new AbortController().signal) => tools.run(name, input, signal);
const bash = (command, more = {}) => use('bash', { command, ...more });
const ok = (text) => ({ text, isError: false });
const refused = (text) => ({ text: expect.stringContaining(text), isError: true });
const bytesOf = (name) => fs.readFileSync(join(workdir, name));

function put(name, content, folder = workdir) {
  fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
  fs.writeFileSync(join(folder, name), content);
  return join(folder, name);
}

/** A job in the shell's group, one in a group of its own, and a daemon. Each notes its id once it stands so. */
const JOBS = `
  job='echo $$ >> pids; exec sleep 60'
  env -i /bin/sh -c "$job" &
  (set -m; sh -c "$job" &)
  (setsid sh -c "$job" &)
  until [ "$(cat pids 2>/dev/null | wc -l)" = 3 ]; do sleep 0.01; done`;

const untilJobsEnd = () => until('the jobs end', () => !pidsIn(join(workdir, 'pids')).some(isRunning));

describe('bash', () => {
  it('keeps its directory and variables until a restart', async () => {
    expect(await bash('mkdir sub; cd sub; x=1')).toEqual(ok('[No output.]'));
    expect(await bash('echo "$x $PWD"')).toEqual(ok(`1 ${workdir}/sub\n`));
    expect(await bash('echo "$x $PWD"', { restart: true })).toEqual(ok(` ${workdir}\n`));
  });

  it('gives both outputs in order, and the status', async () => {
    expect(await bash("echo one; echo two > /dev/stderr; printf 'thré\\37'; (exit 3)")).toEqual({
      text: 'Exit code 3\none\ntwo\nthré\u001f',
      isError: true,
    });
  });

  it.each([
    'echo "open',
    'echo $(open',
    'if then',
    'cat <<EOF\nno end',
    'cat',
    'exec >/dev/null 2>&1 </dev/zero',
    'set -x',
    'printf() { :; }; PATH=',
    'sleep 60 &',
    'wait',
    'exit 7',
    'kill -9 $$',
    'kill -9 $PPID; sleep 60',
  ])('goes on after %j', async (command) => {
    await bash(command);
    expect(await bash('echo well')).toEqual(ok(expect.stringMatching(/(^|\n)well\n$/)));
  });

  it('gives what a shell printed before it exited', async () => {
    expect(await bash('sleep 60 & echo bye; exit 7')).toEqual(refused('Exit code 7\nbye\n[The shell has exited.'));
  });

  it("has none of the runner's credentials in its environment", async () => {
    const { text } = await bash('env');
    expect(text).toContain('EDITOR=ed');
    expect(text).not.toMatch(/^CARRYOVER_|cok_1/m);
  });

  it('keeps the start and the end of a long output', async () => {
    const { text } = await bash('seq 1000000');
    expect(text).toMatch(/^1\n2\n.*\[6830896 characters are left out here.\].*\n1000000\n$/s);
    expect(text.length).toBeLessThan(60_000);
  });

  it('kills a command that outlasts its time', async () => {
    await bash(JOBS);
    expect(await bash('yes', { timeout_ms: 100 })).toEqual(refused('Killed after 0.1 s'));
    await untilJobsEnd();
    expect(await bash('echo well')).toEqual(ok('well\n'));
  });

  it('leaves no process behind when it is closed', async () => {
    await bash(JOBS);
    expect(pidsIn(join(workdir, 'pids')).filter(isRunning)).toHaveLength(3);
    await tools.close();
    await untilJobsEnd();
  });

  it('names what is wrong with its input', async () => {
    expect(await use('bash', {})).toEqual(refused('Give a command'));
    expect(await use('bash', { command: 5 })).toEqual(refused('at command'));
    expect(await bash('echo \0')).toEqual(refused('NUL'));
    expect(await use('toString', {})).toEqual(refused('no tool named toString'));
  });
});

describe('read, write and edit', () => {
  const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');
  const crlf = (text) => text.replaceAll('\n', '\r\n');

  it.each([
    ['LF', (text) => Buffer.from(text)],
    ['CRLF', (text) => Buffer.from(crlf(text))],
    ['CR', (text) => Buffer.from(text.replaceAll('\n', '\r'))],
    ['a BOM', (text) => Buffer.from(`\ufeff${crlf(text)}`)],
    ['UTF-16LE', (text) => utf16(crlf(text))],
    ['UTF-16BE', (text) => utf16(text).swap16()],
  ])('read and search a file with %s, and keep it so', async (_, save) => {
    put('a.txt', save('öne\ntwo\nthree\nfour'));
    expect((await use('read', { file_path: 'a.txt', view_range: [2, 3] })).text).toMatch(/^two\r?\nthree\r?$/);
    expect(await use('grep', { pattern: '^öne$' })).toEqual(ok('a.txt:1:öne'));
    await use('edit', { file_path: 'a.txt', old_string: 'two\nthree', new_string: '$&\n2\n3' });
    expect(bytesOf('a.txt')).toEqual(save('öne\n$&\n2\n3\nfour'));
  });

  it('change no line end outside an edit, nor the mode', async () => {
    fs.chmodSync(put('a.sh', 'a\nb\r\nc\r\nb\nd\re\r\n'), 0o750);
    await use('edit', { file_path: 'a.sh', old_string: 'b', new_string: 'x', replace_all: true });
    expect(String(bytesOf('a.sh'))).toBe('a\nx\r\nc\r\nx\nd\re\r\n');
    expect(fs.statSync(join(workdir, 'a.sh')).mode & 0o777).toBe(0o750);
  });

  it('refuse an edit that does not name one place', async () => {
    await use('write', { file_path: 'new/a.txt', content: 'a a' });
    const edit = (old_string) => use('edit', { file_path: 'new/a.txt', old_string, new_string: 'b' });
    expect(await edit('a')).toEqual(refused('occurs 2 times'));
    expect(await edit('c')).toEqual(refused('does not occur'));
    expect(await edit('')).toEqual(refused('is empty'));
    expect(String(bytesOf('new/a.txt'))).toBe('a a');
  });

  it('give a long file in parts', async () => {
    put('long.txt', `${'x'.repeat(99)}\n`.repeat(1000));
    const read = (view_range?) => use('read', { file_path: 'long.txt', view_range });
    expect((await read()).text).toMatch(/x\n\[That was lines 1 to 580 of 1000. Go on with view_range \[581, -1\].\]$/);
    expect((await read([581, -1])).text).toHaveLength(42_000);
    expect(await read([1001, -1])).toEqual(refused('has only 1000 lines'));
    expect(await read([5, 2])).toEqual(refused('view_range must be'));
    put('long.txt', 'x'.repeat(100_000));
    expect((await read()).text).toMatch(/^x{58000}\n\[Line 1 of 1 is cut here/);
  });

  it('refuse a pipe, a huge file and what is not text', async () => {
    execFileSync('mkfifo', [join(workdir, 'pipe')]);
    fs.truncateSync(put('huge', ''), 2 ** 32);
    put('image', Buffer.of(0x89, 0, 0xff));
    expect(await use('read', { file_path: 'pipe' })).toEqual(refused('not an ordinary file'));
    expect(await use('write', { file_path: 'pipe', content: '' })).toEqual(refused('not an ordinary file'));
    expect(await use('read', { file_path: 'huge' })).toEqual(refused('over the limit of 16 MiB'));
    expect(await use('read', { file_path: 'image' })).toEqual(refused('is not text'));
    expect(await use('read', { file_path: 'none' })).toEqual(refused('none does not exist'));
    expect(await use('grep', { pattern: '.' })).toEqual(ok('No lines match.'));
  });
});

describe('glob and grep', () => {
  it('find files and lines, but not in .git or node_modules unless sent there', async () => {
    for (const name of ['a.ts', '.b.ts', 'src/c.ts', 'src/d.md', 'node_modules/e.ts', '.git/f.ts'])
      put(name, 'x\nhit\n');
    expect(await use('glob', { pattern: '**/*.ts' })).toEqual(ok('.b.ts\na.ts\nsrc/c.ts'));
    expect(await use('glob', { pattern: './*.{md,txt}', path: 'src' })).toEqual(ok('src/d.md'));
    expect(await use('glob', { pattern: `${workdir}/node_modules/*` })).toEqual(ok('node_modules/e.ts'));
    expect(await use('glob', { pattern: 'src/c.ts' })).toEqual(ok('src/c.ts'));
    expect(await use('grep', { pattern: 'h.t', path: 'src' })).toEqual(ok('src/c.ts:2:hit\nsrc/d.md:2:hit'));
    expect(await use('grep', { pattern: '(' })).toEqual(refused('Invalid regular expression'));
  });

  it('say when there is more than fits', async () => {
    put('many.txt', 'hit\n'.repeat(100_000));
    const { text } = await use('grep', { pattern: 'hit' });
    expect(text).toMatch(/^many.txt:1:hit\n.*cut short/s);
    expect(text.length).toBeLessThan(60_000);
  });

  it('give up on a pattern that backtracks without end', async () => {
    put('a.txt', `${'a'.repeat(50)}!`);
    expect(await use('grep', { pattern: '^(a+)+$' })).toEqual(refused('takes too long'));
  });
});

describe('the file tools', () => {
  const OUTSIDE = refused('is outside the folders');

  it('reach an allowed folder, also through a link', async () => {
    fs.symlinkSync(put('in/notes.txt', 'old', top), join(workdir, 'link'));
    await use('edit', { file_path: 'link', old_string: 'old', new_string: 'new' });
    expect(await use('read', { file_path: `${top}/in/notes.txt` })).toEqual(ok('new'));
  });

  it.each([
    ['a folder beside an allowed one', 'inn', () => undefined],
    ["another session's directory", 'in/root/sesn_ours2', () => undefined],
    ["the runner's data folder", 'in/home', () => undefined],
    ["another session's store", 'in/shop/memory/notes', (folder) => markFolder(folder, 'sesn_theirs')],
    ["a folder in another session's store", 'in/notes/deep', (folder) => markFolder(dirname(folder), 'sesn_theirs')],
  ])('do not reach %s, by any path', async (_, name, mark) => {
    const folder = dirname(put(`${name}/private.txt`, 'private', top));
    mark(folder);
    fs.symlinkSync(folder, join(workdir, 'folder'));
    fs.symlinkSync(`${folder}/private.txt`, join(workdir, 'file'));
    fs.symlinkSync('folder/new.txt', join(workdir, 'dangling'));

    for (const path of [`${folder}/private.txt`, `../../../${name}/private.txt`, 'folder/private.txt', 'file']) {
      expect(await use('read', { file_path: path })).toEqual(OUTSIDE);
      expect(await use('edit', { file_path: path, old_string: 'private', new_string: '' })).toEqual(OUTSIDE);
      expect(await use('grep', { pattern: '.', path })).toEqual(OUTSIDE);
    }
    for (const file_path of ['dangling', 'folder/new/deep.txt', 'file'])
      expect(await use('write', { file_path, content: 'x' })).toEqual(OUTSIDE);
    expect(await use('glob', { pattern: 'folder/*' })).toEqual(OUTSIDE);
    expect(await use('glob', { pattern: '**', path: `${top}/in` })).toEqual(ok('No files match.'));
    expect(await use('grep', { pattern: 'private', path: `${top}/in` })).toEqual(ok('No lines match.'));
    expect(fs.readdirSync(folder).filter((entry) => entry !== '.carryover')).toEqual(['private.txt']);
  });

  it('give up on links that go round', async () => {
    fs.symlinkSync('none/../round', join(workdir, 'round'));
    expect((await use('write', { file_path: 'round', content: 'x' })).isError).toBe(true);
  });
});
