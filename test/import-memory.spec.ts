// `carryover import` of Markdown: the real command, on a real server.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, it } from '@jest/globals';
import { Laptop } from './support/laptop.js';
import { Machine } from './support/machine.js';
import { publish } from './support/team.js';
import { claudeRecords, save } from './support/transcripts.js';
import { type Member, useWorld } from './support/world.js';

const world = useWorld({ worker: false });
let member: Member;
let laptop: Laptop;

beforeEach(async () => {
  member = await world.newMember({ role: 'admin' });
  laptop = await Laptop.of(member);
});
afterEach(() => Machine.disposeAll());

function write(files: Record<string, Parameters<typeof save>[1]>, machine = laptop) {
  for (const [path, content] of Object.entries(files)) save(join(machine.folder, path), content);
}

const statuses = ({ memories }) => Object.fromEntries(memories.map(({ path, status }) => [path, status]));
const memoriesIn = (store: string) => member.list(`/v1/memory_stores/${store}/memories?view=full`);
const textsIn = async (store: string) =>
  Object.fromEntries((await memoriesIn(store)).map(({ path, content }) => [path, content]));
const sharedStore = async () => (await member.list('/v1/workspaces'))[0].memory_store_id;
const storeOf = async (project: string) => (await member.list(`/v1/projects?project=${project}`))[0].memory_store_id;

describe('importing Markdown', () => {
  it('takes a folder of notes however they were saved, redacted, and names those that it cannot', async () => {
    write({
      'notes/ops/deploy.md': Buffer.from('\ufeff# Größe\r\nRun it.\r\n', 'utf16le'),
      'notes/keys.md': 'export PAY_TOKEN=made-up-value-123\n',
      'notes/huge.md': 'word '.repeat(21_000),
      'notes/.trash/old.md': 'Old.',
      'notes/logo.png': 'PNG',
    });
    const { code, stdout } = await laptop.run('import', 'notes', '--shared');
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/huge\.md: failed: It is over the limit of 102400 bytes/),
    ]);
    expect(await textsIn(await sharedStore())).toEqual({
      '/keys.md': 'export PAY_TOKEN=[REDACTED]\n',
      '/ops/deploy.md': '# Größe\nRun it.\n',
    });
  });

  it('names a link that cannot be followed, and takes the notes after it', async () => {
    write({ 'notes/a.md': 'A.', 'notes/z.md': 'Z.' });
    symlinkSync('loop.md', join(laptop.folder, 'notes/loop.md'));

    const { code, stdout } = await laptop.run('import', 'notes', '--shared');

    expect([code, stdout]).toEqual([1, expect.stringMatching(/Ignored .+loop\.md: ELOOP/)]);
    expect(await textsIn(await sharedStore())).toEqual({ '/a.md': 'A.', '/z.md': 'Z.' });
  });

  it("changes nothing when repeated, also from another machine, and never undoes a teammate's work", async () => {
    const names = ['mine', 'theirs', 'both', 'deleted'];
    const notes = (text: string, which = names) => Object.fromEntries(which.map((name) => [`notes/${name}.md`, text]));
    const run = async (machine = laptop) => statuses(await machine.json('import', 'notes', '--shared'));
    write(notes('One'));
    await run();
    const [teammate, store] = [await world.newMember({ beside: member }), await sharedStore()];
    const base = `/v1/memory_stores/${store}`;
    for (const { id, path } of await memoriesIn(store)) {
      if (path === '/deleted.md') await teammate.delete(`${base}/memories/${id}`);
      else if (path !== '/mine.md') await teammate.post(`${base}/memories/${id}`, { content: 'Edited' });
    }
    const history = () => Promise.all(['memory_versions', 'conflicts'].map((part) => member.list(`${base}/${part}`)));
    const before = await history();
    const other = await Laptop.of(teammate);
    write(notes('One'), other);
    await Promise.all([run(), run(other)]);
    expect(await history()).toEqual(before);

    write(notes('Two', ['mine', 'both', 'deleted']));
    expect(await run()).toEqual({
      '/mine.md': 'updated',
      '/theirs.md': 'unchanged',
      '/both.md': 'conflict',
      '/deleted.md': 'left_out',
    });
    expect(await textsIn(store)).toEqual({ '/mine.md': 'Two', '/theirs.md': 'Edited', '/both.md': 'Edited' });
    expect(await member.list(`${base}/conflicts?view=full`)).toMatchObject([{ path: '/both.md', content: 'Two' }]);

    write({ 'elsewhere/mine.md': 'Another file of the same name' });
    expect(statuses(await laptop.json('import', 'elsewhere', '--shared'))).toEqual({ '/mine.md': 'conflict' });
  });

  it("puts a checkout's instructions in its project, if the capture rules allow, and no notes that lie beside transcripts", async () => {
    write({
      'shop/CLAUDE.md': 'Use pnpm.',
      'shop/api/AGENTS.md': 'No ORM.',
      'shop/node_modules/x/AGENTS.md': 'Theirs.',
      'past/c1.jsonl': claudeRecords('c1', laptop.folder, ['Fix it']),
      'past/memory/private.md': 'Private.',
    });
    await publish(member, { capture: { exclude: ['git.example/acme/*'] } });
    expect(statuses(await laptop.json('import', 'shop/api/AGENTS.md', 'past', '--shared'))).toEqual({
      '/api/AGENTS.md': 'left_out',
    });
    expect(JSON.stringify(laptop.network.requests)).not.toMatch(/ORM|acme|Private/);

    await publish(member);
    await laptop.json('import', 'shop');
    expect(await textsIn(await storeOf('git.example/acme/shop'))).toEqual({
      '/CLAUDE.md': 'Use pnpm.',
      '/api/AGENTS.md': 'No ORM.',
    });
  });

  it("gives each page of an ai-memory wiki to its project, without the wiki's own files", async () => {
    write({
      'wiki/w1/_meta.md': '---\nworkspace: default\n---\n',
      'wiki/w1/p1/_meta.md':
        '---\nproject: acme-billing\nrepo_path: /gone/billing\nidentity: git.example/acme/billing\n---\n',
      'wiki/w1/p1/decisions/cents.md': '---\npinned: true\n---\nCount in cents.',
      'wiki/w1/p1/index.md': 'Index',
      'wiki/w1/p1/log-2025-03.md': '## [2025-03-04T09:00:00Z] stop | Done',
      'wiki/w1/p1/_pending/idea.md': 'Unapproved',
      'wiki/w1/p2/_meta.md': '---\nproject: _global\n---\n',
      'wiki/w1/p2/style.md': 'Be brief.',
      'wiki/w1/p3/_meta.md': '---\nproject: _profile.u1\n---\n',
      'wiki/w1/p3/habits.md': 'Private.',
    });
    expect(statuses(await laptop.json('import', 'wiki'))).toEqual({
      '/decisions/cents.md': 'created',
      '/style.md': 'created',
    });
    expect(await memoriesIn(await storeOf('git.example/acme/billing'))).toMatchObject([
      { path: '/decisions/cents.md', pinned: true },
    ]);
    expect(await textsIn(await sharedStore())).toEqual({ '/style.md': 'Be brief.' });
  });
});
