import { Injectable } from '@nestjs/common';
import { Descriptor, type Check, type CheckFailure, type Probe, type SecretRef } from '#libs/contract';
import { Database } from '#libs/platform';
import { EmbeddingModels, type EmbeddingModel } from '../embedding/embedding-models.js';
import type { Revision } from '../revisions/revision.js';
import { missingStores } from '../revisions/revisions.service.js';
import { Secrets, type Resolver } from '../secrets/secrets.js';
import { warehouseOf } from './probes.js';

export interface BoundProbe {
  field: string;
  probe: Probe;
  secret: string | undefined;
}

export interface Bound {
  /** What keeps this installation from running the revision. */
  faults: Check[];
  /** Of the embeddings, if the workspace has any. Sessions of every revision search those of the active one. */
  index: Check[];
  probes: BoundProbe[];
  resolve: Resolver;
}

/** Ties what a descriptor refers to to what this installation has. It makes no network call. */
@Injectable()
export class Bindings {
  constructor(
    private readonly db: Database,
    private readonly secrets: Secrets,
    private readonly embeddingModels: EmbeddingModels,
  ) {}

  async of({ tenantId, workspaceId, descriptor: stored }: Revision): Promise<Bound> {
    // Checked again, since the row may come from another release, or not from publishing at all.
    const { data: descriptor } = Descriptor.safeParse(stored);
    const { resolve, stores, embedding } = await this.db.inTenant(tenantId, async (tx) => ({
      resolve: await this.secrets.resolver(tx, workspaceId),
      stores: descriptor ? await missingStores(tx, workspaceId, descriptor) : [],
      embedding: await this.embeddingModels.find(tx, workspaceId),
    }));
    const bound: Bound = { faults: [], index: embedding ? [checkOf(embedding)] : [], probes: [], resolve };
    const fail = (field: string, failure: CheckFailure, name: string | null = null): void =>
      void bound.faults.push({ field, name, failure });

    if (!descriptor) fail('', 'descriptor_unsupported');
    for (const index of stores) fail(`stores.${index}`, 'store_missing');
    for (const { field, id, ref } of keyFilesOf(descriptor)) {
      const key = await resolve(ref);
      if ('failure' in key) fail(field, key.failure, id);
    }
    for (const [index, probe] of (descriptor?.requires ?? []).entries()) {
      if (probe.enabled === false) continue;
      const field = `requires.${index}`;
      const ref = probe.type === 'http' ? probe.bearer : probe.url;
      const secret = ref ? await resolve(ref) : { value: undefined };
      if ('failure' in secret) fail(field, secret.failure, probe.name);
      else if (probe.type === 'postgres' && !warehouseOf(secret.value ?? ''))
        fail(field, 'url_unsupported', probe.name);
      else bound.probes.push({ field, probe, secret: secret.value });
    }
    return bound;
  }
}

function checkOf({ descriptor, isReplacing }: EmbeddingModel): Check {
  return { field: 'embedding', name: descriptor.embedding?.id ?? null, failure: isReplacing ? 'reindexing' : null };
}

/** A model's key by name may be missing until a session chooses that model. A file may not. */
function keyFilesOf(descriptor: Descriptor | undefined): { field: string; id: string; ref: SecretRef }[] {
  const models = (descriptor?.models ?? []).map((model, index) => ({ ...model, field: `models.${index}` }));
  const embedding = descriptor?.embedding ? [{ ...descriptor.embedding, field: 'embedding' }] : [];
  return [...models, ...embedding].flatMap(({ field, id, api_key: ref }) =>
    typeof ref === 'object' && 'file' in ref ? [{ field: `${field}.api_key`, id, ref }] : [],
  );
}
