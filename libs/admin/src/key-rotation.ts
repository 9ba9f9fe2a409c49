import { Injectable } from '@nestjs/common';
import { CLIENT_SECRET, Tenants } from '#libs/auth';
import { Database, ERASURE_PURPOSE, SecretBox, type Row, type Tx } from '#libs/platform';
import { purposeOf } from '#libs/workspaces';

export interface Rotation {
  resealed: number;
  /** What neither key opens. Each must be set again. */
  unreadable: { tenant: string; what: string }[];
}

interface Sealed {
  purpose: string;
  sealed: string;
  save(sealed: string): Promise<unknown>;
}

/** Encrypts all that is stored under the previous master key with the current one. It can be cut short and repeated. */
@Injectable()
export class KeyRotation {
  constructor(
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly box: SecretBox,
  ) {}

  async run(): Promise<Rotation> {
    const rotation: Rotation = { resealed: 0, unreadable: [] };
    for (const { id, slug } of await this.tenants.list()) {
      await this.db.inTenant(id, async (tx) => {
        for (const item of await lockSealed(tx)) {
          const standing = this.box.standingOf(item.sealed);
          if (standing === 'unknown') rotation.unreadable.push({ tenant: slug, what: item.purpose });
          if (standing !== 'previous') continue;
          await item.save(this.box.seal(id, item.purpose, this.box.open(id, item.purpose, item.sealed)));
          rotation.resealed++;
        }
      });
    }
    return rotation;
  }
}

async function lockSealed(tx: Tx): Promise<Sealed[]> {
  const secrets = await tx.sql<Row.WorkspaceSecret>`SELECT * FROM workspace_secrets FOR UPDATE`;
  const providers = await tx.sql<{ sealed: string }>`
    SELECT sealed_secret AS sealed FROM identity_providers WHERE sealed_secret IS NOT NULL FOR UPDATE`;
  const erasures = await tx.sql<Row.Erasure>`SELECT * FROM erasures FOR UPDATE`;
  return [
    ...secrets.map(({ workspaceId, name, sealed }): Sealed => ({
      purpose: purposeOf({ workspaceId, name }),
      sealed,
      save: (next) => tx.prisma.workspaceSecret.updateMany({ where: { workspaceId, name }, data: { sealed: next } }),
    })),
    ...providers.map(({ sealed }): Sealed => ({
      purpose: CLIENT_SECRET,
      sealed,
      save: (sealedSecret) => tx.prisma.identityProvider.updateMany({ data: { sealedSecret } }),
    })),
    ...erasures.map(({ id, sealed }): Sealed => ({
      purpose: ERASURE_PURPOSE,
      sealed,
      save: (next) => tx.prisma.erasure.updateMany({ where: { id }, data: { sealed: next } }),
    })),
  ];
}
