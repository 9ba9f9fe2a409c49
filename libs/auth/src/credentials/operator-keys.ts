import { Injectable } from '@nestjs/common';
import { newId } from '#libs/contract';
import { Clock, Database, notFound, sha256, type Row } from '#libs/platform';
import { newSecret } from './secrets.js';

/** Keys of the installation and of no tenant. They open the operators' routes, and nothing else. */
@Injectable()
export class OperatorKeys {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  async create(name: string | null): Promise<{ key: Row.OperatorKey; secret: string }> {
    const secret = newSecret('operator');
    const key = {
      id: newId('apiKey'),
      name,
      secretSha256: sha256(secret),
      hint: secret.slice(-4),
      createdAt: this.clock.now(),
      revokedAt: null,
    };
    await this.db.withoutTenant(
      (tx) => tx.sql`
        INSERT INTO operator_keys (id, name, secret_sha256, hint, created_at)
        VALUES (${key.id}, ${name}, ${key.secretSha256}, ${key.hint}, ${key.createdAt})`,
    );
    return { key, secret };
  }

  list(): Promise<Row.OperatorKey[]> {
    return this.db.withoutTenant((tx) => tx.sql<Row.OperatorKey>`SELECT * FROM operator_keys ORDER BY created_at DESC`);
  }

  async revoke(id: string): Promise<Row.OperatorKey> {
    const [key] = await this.db.withoutTenant(
      (tx) => tx.sql<Row.OperatorKey>`
        UPDATE operator_keys SET revoked_at = coalesce(revoked_at, ${this.clock.now()}) WHERE id = ${id} RETURNING *`,
    );
    if (!key) throw notFound('Key');
    return key;
  }

  async isValid(secret: string): Promise<boolean> {
    const keys = await this.db.withoutTenant(
      (tx) => tx.sql`SELECT FROM operator_keys WHERE secret_sha256 = ${sha256(secret)} AND revoked_at IS NULL`,
    );
    return keys.length > 0;
  }
}
