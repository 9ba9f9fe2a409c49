import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach } from '@jest/globals';
import { Machine } from './machine.js';
import { startScriptedModel } from './scripted-model.js';
import { publish } from './team.js';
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

/** For a file's tests: a world, and a way to seat an admin whose workspace has two scripted models. */
export function useDesks() {
  const world = useWorld({ env: { CARRYOVER_SECRET_KEY: 'a made-up master key' } });
  const models: { close(): void }[] = [];
  afterEach(async () => {
    await Machine.disposeAll();
    for (const model of models.splice(0)) model.close();
  });

  async function seat(steps: Parameters<typeof startScriptedModel>[0], descriptor = {}) {
    const model = await startScriptedModel(steps);
    models.push(model);
    const member = await world.newMember({ role: 'admin' });
    const entry = { provider: 'script', protocol: 'anthropic', base_url: `${model.url}/v1`, api_key: 'none' };
    await publish(member, {
      models: ['small', 'large'].map((id) => ({ ...entry, id })),
      default_model: { provider: 'script', id: 'small' },
      ...descriptor,
    });
    return { desk: new Desk(member), member, model };
  }
  return { world, seat };
}
