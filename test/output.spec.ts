import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it } from '@jest/globals';
import { Agent } from './support/agent.js';
import { Machine, type Running } from './support/machine.js';
import { useWorld, type Member } from './support/world.js';

const world = useWorld({ worker: false });
afterEach(() => Machine.disposeAll());

const machineOf = ({ url, key }: Pick<Member, 'url' | 'key'>) =>
  new Machine({ CARRYOVER_URL: url, CARRYOVER_API_KEY: key });

function unread(running: Running, stream: 'stdout' | 'stderr' = 'stdout') {
  running.child[stream]!.destroy();
  return running.ended;
}

describe('output that nobody reads', () => {
  it('ends a command quietly, even one that would go on for ever', async () => {
    const agent = await Agent.working(await world.newMember());

    for (const args of [['--help'], ['sessions', '--json'], ['sessions', 'show', agent.id, '--follow']])
      expect(await unread(machineOf(agent.member).start(...args))).toMatchObject({ code: 0, stderr: '' });
  });

  it('changes no exit code', async () => {
    const machine = machineOf({ url: (await world.newMember()).url, key: 'wrong' });

    expect(await unread(machine.start('doctor'))).toMatchObject({ code: 1, stderr: '' });
    expect((await unread(machine.start('no-such-command'), 'stderr')).code).toBe(2);
  });

  it('does not keep the demo from cleaning up', async () => {
    const member = await world.newMember();
    const machine = machineOf(member);
    const temporary = join(machine.folder, 'tmp');
    mkdirSync(temporary);

    const { code } = await unread(machine.spawn([...machine.command, 'demo'], { TMPDIR: temporary }));

    expect([code, await member.list('/v1/sessions'), readdirSync(temporary)]).toEqual([0, [], []]);
  });
});

it('fails in one line when the output cannot be saved', async () => {
  const machine = new Machine();

  expect(await machine.spawn(['sh', '-c', '"$@" --help >/dev/full', 'sh', ...machine.command]).ended).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^carryover: Cannot write the output: .*no space left.*\n$/),
  });
});
