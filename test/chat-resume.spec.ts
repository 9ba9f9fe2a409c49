import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from '@jest/globals';
import { Agent } from './support/agent.js';
import { short, useDesks } from './support/chat.js';
import { describeOnTerminal, Terminal } from './support/terminal.js';

const { world, seat } = useDesks();

const touch = (name: string) => ({ use: 'bash', input: { command: `touch ${name}` } });
const conversationIn = (request: string) =>
  JSON.stringify(JSON.parse(request).messages).replace(/<carryover-briefing.*?<\/carryover-briefing>/g, '');

describeOnTerminal('/resume', () => {
  it('stays where it is for no match, several, the current session or an empty one', async () => {
    const { desk, member } = await seat([]);
    const one = await Agent.finished(member, 'Round the discount');
    const other = await Agent.finished(member, 'Test the discount');
    const empty = await Agent.start(member, { claim: false });
    const chat = await desk.chat();
    const [current] = await desk.sessions();

    expect(await chat.enter('/resume zebra')).toContain('"zebra" not found');
    const choices = await chat.enter('/resume DISCOUNT');
    expect(choices).toMatch(new RegExp(`Several[^]*${short(other)} .*Test the discount\n${short(one)} .*Round the`));
    expect(await chat.enter(`/resume ${short(empty)}`)).toContain('no conversation to resume');
    expect(await chat.enter(`/resume ${current.id}`)).toContain('already in that session');

    expect(await desk.commandsIn(current)).toEqual([
      ['/resume zebra', false],
      ['/resume DISCOUNT', false],
      [`/resume ${short(empty)}`, false],
      [`/resume ${current.id}`, true],
    ]);
    expect(await desk.read(current)).toMatchObject({ state: 'open', runner_id: current.runner_id });
    for (const untouched of [one, other, empty]) {
      expect(await untouched.read()).toMatchObject({ kind: 'attached' });
      expect(await desk.commandsIn(untouched)).toEqual([]);
    }
    expect(await chat.leave()).toMatchObject({ code: 0 });
    expect((await member.request('GET', `/v1/sessions/${current.id}`)).status).toBe(404);
  });

  it('goes from session to session, each with its own messages, context, folder and record', async () => {
    const { desk, member, model } = await seat([touch('made-here'), { say: 'Refunds work.' }, { say: 'Still here.' }]);
    const shop = desk.newFolder('shop');
    const refunds = await Agent.finished(member, 'Add refunds', { external_id: 'native-77', cwd: shop, git: null });
    const taxes = await Agent.finished(member, 'Compute the taxes');
    const chat = await desk.chat();
    const [unused] = await desk.sessions();

    const first = await chat.enter('/resume the tax');
    expect(first).toMatch(/> Compute the taxes\n\nDone\./);
    expect(first).toContain(`It worked in /home/dev/shop before. Its tools now run in ${desk.folder}.`);
    expect((await member.request('GET', `/v1/sessions/${unused.id}`)).status).toBe(404);
    await member.post(taxes.path, { context: { rate: '19 percent' } });

    expect(await chat.enter('/resume native-7')).toContain(`Its tools run in its own folder, ${shop}`);
    expect(await taxes.read()).toMatchObject({ state: 'closed', prompt_count: 1 });
    await chat.enter('Finish them');
    expect(existsSync(join(shop, 'made-here'))).toBe(true);
    expect(conversationIn(model.requests[0])).toMatch(/Add refunds.*Done\..*Finish them/);
    expect(conversationIn(model.requests[0])).not.toMatch(/taxes|19 percent|\/resume/);
    expect(await refunds.read()).toMatchObject({ kind: 'hosted', state: 'open', prompt_count: 2 });
    expect((await refunds.read()).workspace_revision_id).toMatch(/^wsrev_/);

    expect(await chat.enter(`/resume sesn_${short(taxes)}`)).toContain('Context:\n  rate: 19 percent');
    await chat.enter('Which rate?');
    expect(model.requests[2]).toContain('19 percent');
    expect(conversationIn(model.requests[2])).not.toContain('Finish them');
    await chat.enter('/status');

    expect(await desk.commandsIn(refunds)).toEqual([['/resume native-7', true]]);
    expect(await desk.commandsIn(taxes)).toEqual([
      ['/resume the tax', true],
      [`/resume sesn_${short(taxes)}`, true],
      ['/status', true],
    ]);
    expect((await chat.leave()).stdout).toContain(`carryover chat --resume ${short(taxes)}`);
    expect((await desk.sessions()).map(({ state }) => state)).toEqual(['closed', 'closed']);
  });

  it("forks a colleague's session, a live one and a read-only one, and changes none of them", async () => {
    const { desk, member, model } = await seat([{ say: 'Carrying on.' }]);
    const colleague = await world.newMember({ beside: member });
    const theirs = await Agent.finished(colleague, 'Their work', { cwd: desk.newFolder('private'), git: null });
    await colleague.post(`${theirs.path}/share`, { with_user: null });
    const live = await Agent.working(member, 'Live work');
    const archived = await Agent.finished(member, 'Old work');
    await member.post(`${archived.path}/archive`);
    const chat = await desk.chat(['--resume', 'their work', '--approval', 'read-only', '--thinking', 'low']);
    expect(chat.screen).toContain(`is ${colleague.about.email}'s, so this is a fork of it`);
    await chat.enter('Go on');
    expect(conversationIn(model.requests[0])).toContain('Their work');
    expect(model.calls[0].body.thinking).toMatchObject({ budget_tokens: 2048 });

    expect(await chat.enter('/resume live work')).toContain('is still open in claude-code, so this is a fork');
    expect(await chat.enter('/resume old work')).toContain('is read-only, so this is a fork');
    await chat.leave();

    const forks = (await desk.sessions()).slice(0, 3).toReversed();
    expect(forks).toMatchObject(
      [theirs, live, archived].map(({ id }) => ({
        kind: 'hosted',
        approval_mode: 'read-only',
        cwd: desk.folder,
        forked_from: { session_id: id },
      })),
    );
    expect(await desk.commandsIn(forks[0])).toEqual([['/resume their work', true]]);
    expect(await live.read()).toMatchObject({ kind: 'attached', active: true });
    for (const original of [theirs, live, archived]) expect(await desk.commandsIn(original)).toEqual([]);
  });

  it('asks again for the approval that another chat was left with, and that chat does not close it', async () => {
    const { desk } = await seat([{ use: 'bash', input: { command: 'echo once >> ran' } }, { say: 'It ran.' }]);
    const earlier = await desk.chat(['--approval', 'always-ask']);
    await earlier.enter('Run it', /\[a\]lways: $/);

    const chat = new Terminal(desk.machine, ['chat', '--continue']);
    expect(await chat.see(/\[a\]lways: $/)).toMatch(/> Run it[^]*middle of a turn[^]*\$ echo once >> ran/);
    await earlier.leave();
    expect(await chat.enter('y')).toContain('It ran.');
    expect(readFileSync(join(desk.folder, 'ran'), 'utf8')).toBe('once\n');
  });
});
