// What the console browses a store by: its outline, backlinks, stale marks and count of conflicts.
import { describe, expect, it } from '@jest/globals';
import { Agent, tool } from './support/agent.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });

async function storeWith(memories: Record<string, string>) {
  const member = await world.newMember();
  const { project } = (await Agent.start(member)).attachment;
  const url = `/v1/memory_stores/${project.memory_store_id}`;
  const ids: Record<string, string> = {};
  for (const [path, content] of Object.entries(memories))
    ids[path] = (await member.post(`${url}/memories`, { path, content })).id;
  return { member, project, url, ids };
}

describe('a store', () => {
  it('has an outline with each memory’s marks, a page at a time', async () => {
    const { member, url, ids } = await storeWith({
      '/a.md': '---\nexpires: 2001-01-01\n---\n# Old',
      '/b.md': '---\npinned: true\nsupersedes: a.md\n---\n',
    });

    const first = await member.get(`${url}/outline?limit=1`);
    expect(first.data).toEqual([
      { id: ids['/a.md'], path: '/a.md', title: 'Old', pinned: false, expired: true, superseded_by: ids['/b.md'] },
    ]);
    expect(await member.get(`${url}/outline?page=${first.next_page}`)).toMatchObject({
      data: [{ path: '/b.md', pinned: true, expired: false, superseded_by: null }],
      next_page: null,
    });
  });

  it('finds links of every form, and none in code, to another host or to a namesake', async () => {
    const linking = {
      '/a/angle.md': '[x](<../ops/on call.md>)',
      '/a/defined.md': '[x][1]\r\n\r\n[1]: /ops/on%20call.md\r\n',
      '/a/front.md': '---\nlinks: [ops/on call.md]\n---\n',
      '/a/relative.md': '[x](../ops/on%20call.md#rota "Rota")',
      '/a/title.md': '[[who is paged|here]]',
      '/a/wiki.md': '[[On Call]]',
    };
    const { member, url, ids } = await storeWith({
      ...linking,
      '/ops/on call.md': '# Who is paged\n[[on call]]',
      '/z/code.md': '`[[on call]]`\n```\n[[ops/on call]]\n```\n',
      '/z/host.md': '[x](https://wiki.example/../../../../ops/on%20call.md) [y](%)',
      '/z/near.md': '[[on call]]',
      '/z/on call.md': '',
    });

    const { data } = await member.get(`${url}/memories/${ids['/ops/on call.md']}/backlinks`);
    expect(data.map(({ path }) => path)).toEqual(Object.keys(linking));
  });

  it('marks a memory whose files later work changed, for those who may see that work', async () => {
    const { member, url, ids } = await storeWith({
      '/tax.md': '---\nfiles: [src/tax, README.md]\n---\n',
      '/near.md': '---\nfiles: [src/ta]\n---\n',
    });
    const colleague = await world.newMember({ beside: member });
    const marks = async (reader) => (await reader.get(`${url}/stale_marks`)).data;
    const agent = await Agent.working(member);
    await agent.send(tool('Edit', { file_path: '/home/dev/shop/src/tax/vat.ts' }), { type: 'carryover.turn_ended' });

    expect(await marks(member)).toMatchObject([
      { memory_id: ids['/tax.md'], changed: ['src/tax'], latest: { branch: 'main' } },
    ]);
    expect(await marks(colleague)).toEqual([]);
    await member.post(`/v1/handoffs/${(await agent.baton()).id}/pass`, { to_user: null });
    expect(await marks(colleague)).toHaveLength(1);
    await member.post(`${url}/write`, { path: '/tax.md', content: 'Checked.', append: true });
    expect(await marks(member)).toEqual([]);
  });

  it('keeps a create_only write to a taken path as a conflict, counts it, and refuses a secret in its merge', async () => {
    const { member, url, ids, project } = await storeWith({ '/a.md': 'first' });
    const write = (content) => member.request('POST', `${url}/write`, { path: '/a.md', content, create_only: true });

    expect((await write('first')).body.outcome).toBe('unchanged');
    const { conflict_id } = (await write('second')).body.error.details;
    const merge = { resolution: 'merge', content: `ghp_${'a1B2c3'.repeat(6)}`, refuse_secrets: true };
    expect((await member.request('POST', `${url}/conflicts/${conflict_id}/resolve`, merge)).code).toBe(
      'secret_detected',
    );
    expect((await member.get(`/v1/memories/${ids['/a.md']}`)).content).toBe('first');
    expect((await member.get('/v1/memory_conflict_counts')).data).toEqual([
      { memory_store_id: project.memory_store_id, count: 1 },
    ]);
  });
});
