import { afterAll } from '@jest/globals';
import { Caller } from './caller.js';
import { startScriptedModel, type Script, type ScriptedModel } from './scripted-model.js';
import { publish } from './team.js';
import { until } from './until.js';
import type { Member, World } from './world.js';

const models: ScriptedModel[] = [];
afterAll(() => {
  for (const model of models.splice(0)) model.close();
});

/** The part of a descriptor that makes a scripted model the default. */
export function catalogOf({ url }: { url: string }, fields: object = {}) {
  const model = { provider: 'scripted', id: 'claude-sonnet-4-6' };
  return {
    models: [{ ...model, protocol: 'anthropic', base_url: url, api_key: 'none', ...fields }],
    default_model: model,
  };
}

/** A new tenant whose default model follows `script`. `model` has fields of its catalog entry, and the rest are the descriptor's. */
export async function hostedTeam(
  world: World,
  script: Script = [],
  { model: fields = {}, ...descriptor }: Record<string, object | string | number> = {},
) {
  const [admin, model] = await Promise.all([world.newMember({ role: 'admin' }), startScriptedModel(script)]);
  models.push(model);
  const [member, revision] = await Promise.all([
    world.newMember({ beside: admin }),
    publish(admin, { ...catalogOf(model, fields as object), ...descriptor }),
  ]);
  return { admin, member, model, revision };
}

export const text = (words: string) => [{ type: 'text', text: words }];

/** A hosted session, as its owner's program drives it. */
export class Hosted {
  readonly path: string;

  constructor(
    readonly member: Member,
    readonly id: string,
  ) {
    this.path = `/v1/sessions/${id}`;
  }

  static async create(member: Member, fields: object = {}) {
    return new Hosted(member, (await member.post('/v1/sessions', fields)).id);
  }

  /** One that has been given its first prompt. */
  static start(member: Member, prompt = 'Go.', fields: object = {}) {
    return Hosted.create(member, { ...fields, initial_events: [{ type: 'user.message', content: text(prompt) }] });
  }

  via(server: { url: string }) {
    return new Hosted(this.member.via(server), this.id);
  }

  get() {
    return this.member.get(this.path);
  }

  post(action: string, body?: object) {
    return this.member.post(`${this.path}/${action}`, body);
  }

  try(action: string, body?: object) {
    return this.member.request('POST', `${this.path}/${action}`, body);
  }

  async send(...events: object[]) {
    return (await this.post('events', { events })).data;
  }

  say(prompt: string) {
    return this.send({ type: 'user.message', content: text(prompt) });
  }

  /** A prompt, and the wait until the session is idle again. */
  async turn(prompt: string) {
    await this.say(prompt);
    return this.idle();
  }

  events(query = '') {
    return this.member.list(`${this.path}/events?limit=1000&${query}`);
  }

  /** Less the spans around model calls. */
  async types() {
    return (await this.events()).map(({ type }) => type).filter((type) => !type.startsWith('span.'));
  }

  /** Waits for that many events of a type, and gives the last of them. */
  event(type: string, count = 1) {
    return until(`there is ${type} number ${count}`, async () => (await this.events(`types[]=${type}`))[count - 1]);
  }

  /** Waits until no step is owed, and gives the latest stop reason. */
  async idle() {
    await until('the session is idle', async () => ['idle', 'terminated'].includes((await this.get()).status));
    return (await this.events('types[]=session.status_idle')).at(-1)?.stop_reason;
  }
}

/** A runner that speaks the protocol by hand, and holds one work item. */
export class HandRunner extends Caller {
  last = 'NO_HEARTBEAT';
  readonly path: string;

  constructor(
    url: string,
    readonly item,
  ) {
    super(url, JSON.parse(Buffer.from(item.secret, 'base64url').toString()).sessions_token);
    this.path = `/v1/environments/${item.environment_id}/work/${item.id}`;
  }

  static async poll(caller: Caller, environment = 'default', query = '') {
    const item = await until('there is work', () =>
      caller.get(`/v1/environments/${environment}/work/poll?block_ms=999&${query}`),
    );
    return new HandRunner(caller.url, item);
  }

  /** Polls, acknowledges and claims the lease. */
  static async take(caller: Caller, environment = 'default', query = '') {
    const runner = await HandRunner.poll(caller, environment, query);
    await caller.post(`${runner.path}/ack`);
    await runner.beat();
    return runner;
  }

  async beat(query = '') {
    const answer = await this.post(`${this.path}/heartbeat?expected_last_heartbeat=${this.last}&${query}`);
    this.last = answer.last_heartbeat;
    return answer;
  }

  result(call: { id: string }, output = 'done') {
    const events = [{ type: 'user.tool_result', tool_use_id: call.id, content: text(output) }];
    return this.request('POST', `/v1/sessions/${this.item.data.id}/events`, { events });
  }

  stop(body: object = { force: true }) {
    return this.post(`${this.path}/stop`, body);
  }
}
