import { Injectable } from '@nestjs/common';
import { Members } from '#libs/auth';
import type { HandoffHit, MemoryHit, SearchHit, SearchType, SessionHit } from '#libs/contract';
import { HandoffsRepository, stateAt } from '#libs/handoffs';
import { MemoriesRepository } from '#libs/memory';
import { Clock, type Tx } from '#libs/platform';
import type { Hit } from '#libs/search';
import { SessionsRepository, titleOf } from '#libs/sessions';

type Common = 'id' | 'score' | 'snippet' | 'highlights' | 'person' | 'project_id' | 'branch' | 'updated_at';
type Own<Kind extends SearchHit> = Omit<Kind, Common> & Partial<Pick<Kind, Common>>;
type Details = (hit: Hit) => Own<MemoryHit> | Own<SessionHit> | Own<HandoffHit> | undefined;

export const rounded = (score: number): number => Number(score.toPrecision(6));

const byId = <Item extends { id: string }>(items: Item[]): Map<string, Item> =>
  new Map(items.map((item) => [item.id, item]));

/** Completes what the index found with what its subjects are now. */
@Injectable()
export class Hits {
  constructor(
    private readonly members: Members,
    private readonly memories: MemoriesRepository,
    private readonly sessions: SessionsRepository,
    private readonly handoffs: HandoffsRepository,
    private readonly clock: Clock,
  ) {}

  /** One that has been deleted meanwhile is left out. */
  async describe(
    tx: Tx,
    hits: (Hit & { type: SearchType })[],
    successors: Map<string, string>,
    explains = false,
  ): Promise<SearchHit[]> {
    if (hits.length === 0) return [];
    const idsOf = (wanted: SearchType): string[] =>
      hits.filter(({ type }) => type === wanted).map(({ subjectId }) => subjectId);
    const [emails, memory, session, handoff] = await Promise.all([
      this.members.emails(
        tx,
        hits.map(({ memberId }) => memberId),
      ),
      this.ofMemories(tx, idsOf('memory'), successors),
      this.ofSessions(tx, idsOf('session')),
      this.ofHandoffs(tx, idsOf('handoff')),
    ]);
    return hits.flatMap((hit) => {
      const details = { memory, session, handoff }[hit.type](hit);
      if (!details) return [];
      const common = {
        type: details.type,
        id: hit.subjectId,
        score: rounded(hit.score),
        snippet: hit.snippet.text,
        highlights: hit.snippet.highlights,
        person: { id: hit.memberId, email: emails.get(hit.memberId) ?? '' },
        project_id: hit.projectId,
        branch: hit.branch,
        updated_at: hit.updatedAt.toISOString(),
      };
      const reasons = Object.entries(hit.reasons).map(
        ([name, share]: [string, number]) => [name, rounded(share)] as const,
      );
      return { ...common, ...details, ...(explains && { explain: Object.fromEntries(reasons) }) };
    });
  }

  private async ofMemories(tx: Tx, ids: string[], successors: Map<string, string>): Promise<Details> {
    const heads = byId(ids.length > 0 ? await this.memories.findHeads(tx, ids) : []);
    return ({ subjectId }) => {
      const head = heads.get(subjectId);
      return (
        head && {
          type: 'memory',
          title: head.title,
          project_id: head.projectId,
          memory_store_id: head.storeId,
          path: head.path,
          version_id: head.versionId,
          tier: head.tier,
          tags: head.tags,
          files: head.files,
          commit: head.commit,
          expired: head.expiresAt !== null && head.expiresAt <= this.clock.now(),
          superseded_by: successors.get(subjectId) ?? null,
        }
      );
    };
  }

  private async ofSessions(tx: Tx, ids: string[]): Promise<Details> {
    const titles = byId(ids.length > 0 ? await this.sessions.findTitles(tx, ids) : []);
    return ({ subjectId, harness, turn, part }) => {
      const session = titles.get(subjectId);
      return session && { type: 'session', title: session.title, harness: harness ?? '', turn: turn ?? 0, seq: part };
    };
  }

  private async ofHandoffs(tx: Tx, ids: string[]): Promise<Details> {
    const handoffs = byId(ids.length > 0 ? await this.handoffs.findAll(tx, ids) : []);
    return ({ subjectId, harness }) => {
      const handoff = handoffs.get(subjectId);
      return (
        handoff && {
          type: 'handoff',
          title: titleOf(handoff.goal) ?? null,
          harness,
          state: stateAt(handoff, this.clock.now()),
        }
      );
    };
  }
}
