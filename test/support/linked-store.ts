import { until } from './until.js';
import type { Member, World } from './world.js';

/** The shared store of a new tenant, and one link of it. */
export class LinkedStore {
  linkPath!: string;

  private constructor(
    private readonly world: World,
    readonly admin: Member,
    readonly path: string,
  ) {}

  static async create(world: World, secrets: Record<string, string> = {}) {
    const admin = await world.newMember({ role: 'admin' });
    const store = new LinkedStore(
      world,
      admin,
      `/v1/memory_stores/${(await admin.get('/v1/workspaces/default')).memory_store_id}`,
    );
    for (const [name, value] of Object.entries(secrets)) await store.setSecret(name, value);
    return store;
  }

  setSecret(name: string, value: string) {
    return this.admin.request('PUT', `/v1/secrets/${name}`, { value });
  }

  async add(settings: object) {
    this.linkPath = `${this.path}/links/${(await this.admin.post(`${this.path}/links`, { interval: '7d', ...settings })).id}`;
  }

  /** Each of these three gives the link's status once it has run. */
  link(settings: object) {
    return this.add(settings).then(() => this.settled());
  }

  sync(body = {}) {
    return this.admin.post(`${this.linkPath}/sync`, body).then(() => this.settled());
  }

  async settled() {
    await until('the link has run', async () => {
      const { state, next_run_at } = await this.status();
      return state !== 'running' && Date.parse(next_run_at) > this.world.clock.now().getTime();
    });
    return this.status();
  }

  status() {
    return this.admin.get(this.linkPath);
  }

  async write(path: string, content: string, as = this.admin) {
    return (await as.post(`${this.path}/write`, { path, content })).memory;
  }

  async heads() {
    return Object.fromEntries(
      (await this.admin.list(`${this.path}/memories?view=full`)).map(({ path, content }) => [path, content]),
    );
  }

  async conflicts() {
    return (await this.admin.list(`${this.path}/conflicts?view=full`)).map(({ content }) => content);
  }
}
