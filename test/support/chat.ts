import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach } from '@jest/globals';
import { hostedTeam } from './hosted.js';
import { Machine } from './machine.js';
import type { Script } from './scripted-model.js';
import { Terminal } from './terminal.js';
import { useWorld, type Member } from './world.js';

export const short = ({ id }: { id: string }) => id.slice(5, 13);

/** One member at their machine. */
export class Desk {
  readonly machine: Machine;
  readonly folder: string;

  constructor(readonly member: Member) {
    this.machine = new Machine({ CARRYOVER_URL: member.url, CARRYOVER_API_KEY: member.key });
    this.folder = realpathSync(this.machine.folder);
  }

  newFolder(name: string) {
    mkdirSync(join(this.folder, name));
    return join(this.folder, name);
  }

  /** Gives the terminal once it shows the first prompt. */
  async chat(args: string[] = [], env = {}) {
    const terminal = new Terminal(this.machine, ['chat', ...args], env);
    await terminal.prompt();
    return terminal;
  }

  /** Newest first. */
  sessions() {
    return this.member.list('/v1/sessions?scope=owned&include_archived=true');
  }

  read({ id }: { id: string }) {
    return this.member.get(`/v1/sessions/${id}`);
  }

  async commandsIn({ id }: { id: string }) {
    const events = await this.member.list(`/v1/sessions/${id}/events?include_extensions=true`);
    return events.filter(({ type }) => type === 'carryover.command').map(({ text, ok }) => [text, ok]);
  }
}

/** For a file's tests: a world, and a way to seat a member whose workspace has a scripted model. */
export function useDesks() {
  const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key' } });
  afterEach(() => Machine.disposeAll());
  async function seat(script: Script, descriptor = {}) {
    const team = await hostedTeam(world, script, descriptor);
    return { ...team, desk: new Desk(team.member) };
  }
  return { world, seat };
}
