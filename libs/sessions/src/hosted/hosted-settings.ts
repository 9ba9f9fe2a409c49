import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import type { Descriptor, ModelRef, UpdateSession } from '#libs/contract';
import { AppError, Database, invalid, type Tx } from '#libs/platform';
import { keyOfModel, Revisions, Secrets } from '#libs/workspaces';
import { EventLog } from '../event-log.js';
import { isHosted, lifecycleOf, type Session } from '../session.js';
import { isReadOnly } from '../session.machine.js';
import { SessionsRepository } from '../sessions.repository.js';
import { patchFacts } from './hosting.js';

type Changes = Pick<UpdateSession, 'model' | 'thinking' | 'approval_mode' | 'context'>;

/** What can be changed of a hosted session while it runs. A step reads these as it begins. */
@Injectable()
export class HostedSettings {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionsRepository,
    private readonly revisions: Revisions,
    private readonly secrets: Secrets,
    private readonly log: EventLog,
  ) {}

  /** Comes before the change's own transaction, since a key may have to be read from a file. */
  async demandUsable(actor: Actor, sessionId: string, ref: ModelRef): Promise<void> {
    const { descriptor, resolve } = await this.db.inTenant(actor.tenantId, async (tx) => {
      const session = await this.sessions.getOwned(tx, actor, sessionId);
      return {
        ...(await this.revisions.inForce(tx, session)),
        resolve: await this.secrets.resolver(tx, session.workspaceId),
      };
    });
    await keyOfModel(inCatalog(descriptor, ref), resolve);
  }

  /** For a session whose lock is held. */
  async change(tx: Tx, session: Session, { model, thinking, approval_mode: mode, context }: Changes): Promise<Session> {
    if ([model, thinking, mode, context].every((change) => change === undefined)) return session;
    if (!isHosted(session))
      throw invalid([{ message: 'Only a hosted session has a model, thinking, approval_mode or context.' }]);
    if (isReadOnly(lifecycleOf(session))) throw new AppError('session_read_only');

    const { hosting } = session;
    const usual =
      thinking === null ? ((await this.revisions.inForce(tx, session)).descriptor.thinking ?? 'off') : hosting.thinking;
    const facts = patchFacts(hosting.context, context ?? {});
    if (context) await this.log.note(tx, session.id, 'context_changed', { context: facts, by: 'user' });
    return this.sessions.saveHosting(tx, session, {
      ...hosting,
      ...(model && { model, warnings: [] }),
      thinking: thinking ?? usual,
      approvalMode: mode ?? hosting.approvalMode,
      context: facts,
    });
  }
}

function inCatalog({ models = [] }: Descriptor, ref: ModelRef) {
  const model = models.find(({ provider, id }) => provider === ref.provider && id === ref.id);
  if (!model) throw invalid([{ path: ['model'], message: "is not in the catalog of this session's revision" }]);
  return model;
}
