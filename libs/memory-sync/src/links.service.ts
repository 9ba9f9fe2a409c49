import { Injectable } from '@nestjs/common';
import { AuditLog, can, demand, type Actor } from '#libs/auth';
import {
  LIMITS,
  canonicalJson,
  CreateLink,
  newId,
  type Link as LinkResource,
  type LinkSettings,
  type SyncLink,
  type UpdateLink,
} from '#libs/contract';
import { demandInUse, MemoryStores } from '#libs/memory';
import { AppError, Clock, Database, invalid, notFound, parse, type Tx } from '#libs/platform';
import { demandNoSecrets } from '#libs/workspaces';
import { parseRemote } from './git/remote.js';
import { toLinkResource, type Link } from './link.js';
import { Links } from './links.js';
import { placeDocuments } from './web/documents.js';

@Injectable()
export class LinksService {
  constructor(
    private readonly db: Database,
    private readonly stores: MemoryStores,
    private readonly links: Links,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  create(actor: Actor, storeId: string, { interval, ...settings }: CreateLink): Promise<LinkResource> {
    check(settings);
    return this.db.inTenant(actor.tenantId, async (tx) => {
      demandInUse(await this.stores.get(tx, actor, storeId));
      await this.links.lock(tx);
      const others = await this.links.list(tx, { storeId });
      demandApart(settings, others);
      if (others.length >= LIMITS.linksPerStore) {
        throw new AppError('limit_exceeded', { message: `A store can have ${LIMITS.linksPerStore} links at most.` });
      }
      const id = newId('link');
      await tx.prisma.memoryLink.createMany({
        data: { id, storeId, settings, cadence: interval, createdAt: this.clock.now() },
      });
      await this.links.requestRun(tx, id);
      await this.audit.record(tx, actor, 'link.create', id, { memory_store_id: storeId, ...settings });
      return this.describe(tx, actor, await this.find(tx, actor, storeId, id));
    });
  }

  list(actor: Actor, storeId: string): Promise<LinkResource[]> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.stores.get(tx, actor, storeId);
      return Promise.all((await this.links.list(tx, { storeId })).map((link) => this.describe(tx, actor, link)));
    });
  }

  listInWorkspace(actor: Actor): Promise<LinkResource[]> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const links = await this.links.list(tx, { store: { workspaceId: actor.workspaceId } });
      return Promise.all(links.map((link) => this.describe(tx, actor, link)));
    });
  }

  get(actor: Actor, storeId: string, id: string): Promise<LinkResource> {
    return this.db.inTenant(actor.tenantId, async (tx) =>
      this.describe(tx, actor, await this.find(tx, actor, storeId, id)),
    );
  }

  update(actor: Actor, storeId: string, id: string, request: UpdateLink): Promise<LinkResource> {
    return this.change(actor, storeId, id, async (tx, link) => {
      const { interval, paused } = request;
      const settings = request.settings && patched(link.settings, request.settings);
      if (settings) demandApart(settings, await this.links.list(tx, { storeId, id: { not: id } }));
      await this.links.requestRun(tx, id, { cadence: interval, paused, settings });
      await this.audit.record(tx, actor, 'link.update', id, { interval, paused, ...settings });
    });
  }

  sync(actor: Actor, storeId: string, id: string, request: SyncLink): Promise<LinkResource> {
    if (request.allow_mass_delete) demand(actor, 'workspace.administer');
    return this.change(actor, storeId, id, async (tx, { paused }) => {
      if (paused) throw invalid([{ message: 'The link is paused.' }]);
      await this.links.requestRun(tx, id, { allowMassDelete: request.allow_mass_delete || undefined });
      if (request.allow_mass_delete) await this.audit.record(tx, actor, 'link.update', id, request);
    });
  }

  /** What it has synced stays, on both sides. */
  delete(actor: Actor, storeId: string, id: string): Promise<LinkResource> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const link = await this.describe(tx, actor, await this.find(tx, actor, storeId, id));
      await tx.prisma.memoryLink.deleteMany({ where: { id } });
      await this.audit.record(tx, actor, 'link.delete', id, { memory_store_id: storeId });
      return link;
    });
  }

  private change(
    actor: Actor,
    storeId: string,
    id: string,
    work: (tx: Tx, link: Link) => Promise<void>,
  ): Promise<LinkResource> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      await this.links.lock(tx);
      await work(tx, await this.find(tx, actor, storeId, id));
      return this.describe(tx, actor, await this.find(tx, actor, storeId, id));
    });
  }

  private async find(tx: Tx, actor: Actor, storeId: string, id: string): Promise<Link> {
    const [link] = await this.links.list(tx, { id, storeId, store: { workspaceId: { in: actor.workspaceIds } } });
    if (!link) throw notFound('Link');
    return link;
  }

  private async describe(tx: Tx, actor: Actor, link: Link): Promise<LinkResource> {
    const resource = toLinkResource(link, await this.links.countPending(tx, link.id), this.clock.now());
    return can(actor, 'workspace.administer') ? resource : { ...resource, settings: null };
  }
}

/** Ends in a slash, so that it begins every target that lies within it. */
function targetOf(settings: LinkSettings): string {
  if (settings.kind !== 'git') return `${canonicalJson(settings)}/`;
  const repository = canonicalJson([settings.url.replace(/\/?(\.git)?\/?$/, ''), settings.branch]);
  return settings.folder ? `${repository}/${settings.folder}/` : `${repository}/`;
}

/** Of two links with one's folder in the other's, the outer would take in the inner's files as new, on every run. */
function demandApart(settings: LinkSettings, others: Link[]): void {
  const target = targetOf(settings);
  for (const { id, settings: theirs } of others) {
    const other = targetOf(theirs);
    if (other === target) throw new AppError('name_taken', { message: `The store has that link already: ${id}.` });
    if (other.startsWith(target) || target.startsWith(other)) {
      const message = `The store's link ${id} has a folder above or below this one, so the store would be copied into itself.`;
      throw new AppError('name_taken', { message });
    }
  }
}

/** The base is of one folder of one branch, so those stay. */
function patched(current: LinkSettings, patch: Record<string, unknown>): LinkSettings {
  const fixed = ['kind', 'branch', 'folder', 'interval'].find((field) => field in patch);
  if (fixed) throw invalid([{ path: ['settings', fixed], message: 'cannot be changed here' }]);
  const fields = Object.entries({ ...current, ...patch }).filter(([, value]) => value !== null);
  const { interval: _, ...settings } = parse(CreateLink, Object.fromEntries(fields));
  check(settings);
  return settings;
}

function check(settings: LinkSettings): void {
  const refusal = (field: string, message: string): Error => invalid([{ path: [field], message }]);
  demandNoSecrets({ ...settings, host_key: undefined }, []);
  if (settings.kind === 'web') {
    if (!placeDocuments(settings.documents ?? [], settings.folder))
      throw refusal('documents', 'two have the same path. Give one a path of its own');
    return;
  }
  const protocol = parseRemote(settings.url)?.protocol;
  if (!protocol)
    throw refusal('url', 'must be https:// with no user or password, ssh://, user@host:path, or an absolute path');
  if (settings.token && !protocol.startsWith('http')) throw refusal('token', 'is only for an https:// remote');
  if (!settings.ssh_key !== (protocol !== 'ssh'))
    throw refusal('ssh_key', 'is needed for an SSH remote, and for no other');
}
