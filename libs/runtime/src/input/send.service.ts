import { Injectable } from '@nestjs/common';
import { AccessWatch, type Actor } from '#libs/auth';
import { OWN_HARNESS, type HostedInput, type SentEvents } from '#libs/contract';
import { AppError, Database, type Tx } from '#libs/platform';
import {
  isHosted,
  isLive,
  isReadOnly,
  lifecycleOf,
  SessionsRepository,
  toEventResource,
  type HostedSession,
} from '#libs/sessions';
import { ResumeService } from '../starts/resume.service.js';
import { Inputs } from './inputs.js';
import { readInputs } from './intake.js';

@Injectable()
export class SendService {
  constructor(
    private readonly db: Database,
    private readonly sessions: SessionsRepository,
    private readonly callers: AccessWatch,
    private readonly inputs: Inputs,
    private readonly resumes: ResumeService,
  ) {}

  async send(actor: Actor, found: Pick<HostedSession, 'id' | 'harness'>, sent: unknown[]): Promise<SentEvents> {
    // A prompt that a harness recorded, and whose upload is late, must not start a turn here.
    if (found.harness !== OWN_HARNESS && sent.some(isRecorded)) throw new AppError('session_hosted');
    const inputs = await readInputs(sent);
    const take = async (tx: Tx, session: HostedSession): Promise<SentEvents> => ({
      data: (await this.inputs.apply(tx, actor, session, inputs)).map(toEventResource),
      rejected: [],
    });

    const outcome = await this.db.inTenant(actor.tenantId, async (tx) => {
      const session = await this.sessions.lockOwned(tx, actor, found.id);
      if (!isHosted(session)) throw new AppError('session_live');
      // Its lease may have been lost while it waited for the lock.
      if (actor.grant) await this.callers.demandStillHeld(tx, actor);
      return !actor.grant && (await this.wouldWake(tx, session, inputs)) ? { ended: session } : take(tx, session);
    });
    return 'ended' in outcome ? this.resumes.wake(actor, outcome.ended, take) : outcome;
  }

  private async wouldWake(tx: Tx, session: HostedSession, inputs: HostedInput[]): Promise<boolean> {
    if (isLive(lifecycleOf(session)) || isReadOnly(lifecycleOf(session))) return false;
    for (const input of inputs) {
      if (input.type === 'user.message' && !(await this.inputs.findRepeated(tx, session, input))) return true;
    }
    return false;
  }
}

function isRecorded(event: unknown): boolean {
  return typeof event === 'object' && event !== null && 'processed_at' in event;
}
