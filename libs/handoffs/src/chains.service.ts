import { Injectable } from '@nestjs/common';
import { can, type Actor } from '#libs/auth';
import type { HandoffChain } from '#libs/contract';
import { Clock, Database, type Prisma, type Tx } from '#libs/platform';
import { SessionsRepository, SessionsService } from '#libs/sessions';
import type { Handoff } from './handoff.js';
import { HandoffsRepository, inState, visibleTo } from './handoffs.repository.js';
import { HandoffsService } from './handoffs.service.js';

const MOST_EACH_WAY = 20;

type Step = { where: Prisma.HandoffWhereInput; orderBy: Prisma.HandoffOrderByWithRelationInput[] } | undefined;

/** The last that its session had taken by the time that its text was settled. A baton's is not until it is taken. */
function before({ fromSessionId, origin, createdAt, acceptedAt }: Handoff): Step {
  if (!fromSessionId) return undefined;
  const settledAt = origin === 'written' ? createdAt : (acceptedAt ?? undefined);
  return {
    where: { acceptedBySessionId: fromSessionId, acceptedAt: { lte: settledAt } },
    orderBy: [{ acceptedAt: 'desc' }],
  };
}

/** Of those that its receiver left afterwards: the first to be taken or else, of the open ones, the newest. */
function after({ acceptedBySessionId, acceptedAt }: Handoff, now: Date): Step {
  if (!acceptedBySessionId || !acceptedAt) return undefined;
  const since = { gte: acceptedAt };
  return {
    where: {
      fromSessionId: acceptedBySessionId,
      AND: [
        { OR: [{ acceptedAt: since }, inState('open', now)] },
        { OR: [{ origin: { not: 'written' } }, { createdAt: since }] },
      ],
    },
    orderBy: [{ acceptedAt: { sort: 'asc', nulls: 'last' } }, { createdAt: 'desc' }],
  };
}

/** Follows only handoffs that the caller may see, so a chain tells nothing that their own lists would not. */
@Injectable()
export class ChainsService {
  constructor(
    private readonly db: Database,
    private readonly handoffs: HandoffsRepository,
    private readonly handoffResources: HandoffsService,
    private readonly sessions: SessionsRepository,
    private readonly sessionResources: SessionsService,
    private readonly clock: Clock,
  ) {}

  get(actor: Actor, id: string): Promise<HandoffChain> {
    return this.db.inTenant(actor.tenantId, async (tx) => {
      const start = await this.handoffs.getVisible(tx, actor, id);
      const earlier = await this.follow(tx, actor, [start], before);
      const later = await this.follow(tx, actor, [...earlier, start], (last) => after(last, this.clock.now()));
      const chain = [...earlier.slice(0, MOST_EACH_WAY).toReversed(), start, ...later.slice(0, MOST_EACH_WAY)];
      const ids = chain.flatMap((one) => [one.fromSessionId ?? [], one.acceptedBySessionId ?? []].flat());
      const where = { id: { in: ids } };
      const sessions = can(actor, 'session.read') ? await this.sessions.listReadable(tx, actor, { where }) : [];
      return {
        type: 'handoff_chain',
        handoffs: chain.map(await this.handoffResources.describer(tx, chain)),
        sessions: sessions.map((session) => this.sessionResources.describe(session)),
        has_more: Math.max(earlier.length, later.length) > MOST_EACH_WAY,
      };
    });
  }

  /** From the last of those that are known, to one past the limit. */
  private async follow(tx: Tx, actor: Actor, known: Handoff[], stepFrom: (last: Handoff) => Step): Promise<Handoff[]> {
    const found: Handoff[] = [];
    for (let last = known.at(-1); last && found.length <= MOST_EACH_WAY;) {
      const step = stepFrom(last);
      if (!step) break;
      const unseen = { workspaceId: last.workspaceId, id: { notIn: [...known, ...found].map(({ id }) => id) } };
      const where = { AND: [step.where, unseen, visibleTo(actor)] };
      last = ((await tx.prisma.handoff.findFirst({ ...step, where })) as Handoff | null) ?? undefined;
      if (last) found.push(last);
    }
    return found;
  }
}
