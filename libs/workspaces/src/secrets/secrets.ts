import { Injectable } from '@nestjs/common';
import { AuditLog, Tenants, type Actor } from '#libs/auth';
import { LIMITS, type Secret, type SecretRef } from '#libs/contract';
import { AppError, Clock, Database, Log, notFound, SecretBox, type Row, type Tx } from '#libs/platform';
import { readSecretFile, type Resolved } from './secret-files.js';

export type Resolver = (ref: SecretRef) => Promise<Resolved>;

/** What a value is sealed for, so that it opens in no other row. */
export function purposeOf({ workspaceId, name }: Pick<Row.WorkspaceSecret, 'workspaceId' | 'name'>): string {
  return `secret ${workspaceId}/${name}`;
}

/** A workspace's secrets. No method that a route calls gives a value back. */
@Injectable()
export class Secrets {
  constructor(
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly box: SecretBox,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  put(actor: Actor, name: string, value: string): Promise<Secret> {
    const { tenantId, workspaceId } = actor;
    const fields = {
      sealed: this.box.seal(tenantId, purposeOf({ workspaceId, name }), value),
      updatedAt: this.clock.now(),
    };
    return this.db.inTenant(tenantId, async (tx) => {
      if ((await tx.prisma.workspaceSecret.count({ where: { workspaceId, NOT: { name } } })) >= LIMITS.secrets) {
        throw new AppError('limit_exceeded', { message: `A workspace can have ${LIMITS.secrets} secrets at most.` });
      }
      await tx.sql`
        INSERT INTO workspace_secrets (workspace_id, name, sealed, updated_at)
        VALUES (${workspaceId}, ${name}, ${fields.sealed}, ${fields.updatedAt})
        ON CONFLICT (tenant_id, workspace_id, name) DO UPDATE SET sealed = excluded.sealed, updated_at = excluded.updated_at`;
      await this.changed(tx, actor, 'secret.set', name);
      return toSecret({ workspaceId, name, ...fields });
    });
  }

  delete(actor: Actor, name: string): Promise<Secret> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const [row] = await tx.sql<Row.WorkspaceSecret>`
        DELETE FROM workspace_secrets WHERE workspace_id = ${actor.workspaceId} AND name = ${name} RETURNING *`;
      if (!row) throw notFound('Secret');
      await this.changed(tx, actor, 'secret.delete', name);
      return toSecret(row);
    });
  }

  async list({ tenantId, workspaceId }: Actor): Promise<Secret[]> {
    const rows = await this.db.inTenant(tenantId, (tx) =>
      tx.prisma.workspaceSecret.findMany({ where: { workspaceId }, orderBy: { name: 'asc' } }),
    );
    return rows.map(toSecret);
  }

  /** Gives a way to a workspace's secrets as they are now, for use once the transaction has ended. */
  async resolver(tx: Tx, workspaceId: string): Promise<Resolver> {
    const rows = await tx.prisma.workspaceSecret.findMany({ where: { workspaceId } });
    const { secretRoots } = await this.tenants.get(tx);
    return async (ref) => {
      if ('file' in ref) return readSecretFile(ref.file, secretRoots);
      const row = rows.find(({ name }) => name === ref.secret);
      return row ? this.open(row) : { failure: 'secret_missing' };
    };
  }

  private open(row: Row.WorkspaceSecret): Resolved {
    try {
      return { value: this.box.open(row.tenantId, purposeOf(row), row.sealed) };
    } catch (error) {
      this.log.error('could not decrypt a secret', { error });
      return { failure: 'secret_unreadable' };
    }
  }

  private async changed(tx: Tx, actor: Actor, action: 'secret.set' | 'secret.delete', name: string): Promise<void> {
    await tx.prisma.probeResult.deleteMany({ where: { workspaceId: actor.workspaceId } });
    await this.audit.record(tx, actor, action, actor.workspaceId, { name });
  }
}

function toSecret({ name, workspaceId, updatedAt }: Omit<Row.WorkspaceSecret, 'tenantId'>): Secret {
  return { type: 'secret', name, workspace_id: workspaceId, updated_at: updatedAt.toISOString() };
}
