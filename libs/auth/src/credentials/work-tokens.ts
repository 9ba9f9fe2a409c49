import { Injectable } from '@nestjs/common';
import { newId, type Scope } from '#libs/contract';
import { after, Clock, sha256, type Tx } from '#libs/platform';
import type { Grant } from '../access/grant.js';
import { newSecret } from './secrets.js';

/** How long after its item has ended a runner may still hand in files. */
const HAND_IN_MS = 86_400_000;

const SCOPES: Scope[] = ['session.use', 'memory.write'];

/** The credential that a runner holds for one work item. It is the session's owner's, and ends with their access. */
@Injectable()
export class WorkTokens {
  constructor(private readonly clock: Clock) {}

  async issue(
    tx: Tx,
    owner: { memberId: string; workspaceId: string },
    grant: Grant,
  ): Promise<{ id: string; secret: string }> {
    const [id, secret, now] = [newId('apiKey'), newSecret('work'), this.clock.now()];
    await tx.sql`
      DELETE FROM credentials
       WHERE id IN (SELECT id FROM credentials WHERE member_id = ${owner.memberId} AND kind = 'work' AND expires_at < ${now}
                       FOR UPDATE SKIP LOCKED)`;
    await tx.sql`
      INSERT INTO credentials (id, kind, member_id, scopes, workspace_id, runner_grant, secret_sha256, hint, created_at)
      VALUES (${id}, 'work', ${owner.memberId}, ${SCOPES}, ${owner.workspaceId}, ${JSON.stringify(grant)},
              ${sha256(secret)}, ${secret.slice(-4)}, ${now})`;
    return { id, secret };
  }

  async narrow(tx: Tx, id: string | null, stage: 'fenced' | 'stopped'): Promise<void> {
    await tx.sql`
      UPDATE credentials
         SET runner_grant = jsonb_set(runner_grant, '{work,stage}', to_jsonb(${stage}::text)),
             expires_at = coalesce(expires_at, ${after(this.clock.now(), HAND_IN_MS)})
       WHERE id = ${id} AND runner_grant #>> '{work,stage}' <> 'stopped'`;
  }

  /** For one that never got as far as holding its item. */
  async withdraw(tx: Tx, id: string | null): Promise<void> {
    await tx.sql`DELETE FROM credentials WHERE id = ${id}`;
  }
}
