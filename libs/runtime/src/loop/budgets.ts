import { Injectable } from '@nestjs/common';
import { totalTokens, type DailyUsage, type Descriptor, type TokenUsage, type UsageShare } from '#libs/contract';
import { after, Clock, type Row, type Tx } from '#libs/platform';
import type { HostedSession } from '#libs/sessions';
import { Revisions } from '#libs/workspaces';

const STEPS_PER_TURN = 200;
const DAYS_LISTED = 90;

const dayOf = (time: Date): string => time.toISOString().slice(0, 10);

export function sumOf(earlier: TokenUsage | null, usage: TokenUsage): TokenUsage {
  const kinds = Object.keys(usage) as (keyof TokenUsage)[];
  return Object.fromEntries(kinds.map((kind) => [kind, (earlier?.[kind] ?? 0) + usage[kind]])) as TokenUsage;
}

/** Counts a workspace's tokens, and says when a session must stop. */
@Injectable()
export class Budgets {
  constructor(
    private readonly revisions: Revisions,
    private readonly clock: Clock,
  ) {}

  /** In words, the budget that the session has used up, if it has. */
  async findSpent(
    tx: Tx,
    { run, usage, workspaceId }: HostedSession,
    { budget = {} }: Descriptor,
  ): Promise<string | undefined> {
    const { steps_per_turn: steps = STEPS_PER_TURN, tokens_per_session: perSession = Infinity } = budget;
    if (run.steps >= steps)
      return `The turn has reached its budget of ${steps} model calls. Another message starts a new one.`;
    if (totalTokens(usage) >= perSession) return `The session has used its budget of ${perSession} tokens.`;

    // The day's is the workspace's and no session's, so an admin can stop or free those that are running.
    const perDay = (await this.revisions.getActive(tx, workspaceId)).descriptor.budget?.tokens_per_day;
    const isSpent = perDay && totalTokens((await this.listDays(tx, workspaceId, 1))[0]) >= perDay;
    return isSpent ? `The workspace has used its budget of ${perDay} tokens for today, by UTC.` : undefined;
  }

  /** All of a workspace's steps meet at the day's row, so it is the last thing that a transaction does. */
  async spend(tx: Tx, { workspaceId, ownerId, hosting: { model } }: HostedSession, usage: TokenUsage): Promise<void> {
    const day = dayOf(this.clock.now());
    await tx.sql`
      INSERT INTO token_shares AS s (workspace_id, day, member_id, model, model_calls, input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens)
      SELECT id, ${day}, ${ownerId}, ${`${model.provider}/${model.id}`}, 1, ${usage.input_tokens}, ${usage.output_tokens},
             ${usage.cache_read_input_tokens}, ${usage.cache_creation_input_tokens}
        FROM workspaces WHERE id = ${workspaceId}
      ON CONFLICT (tenant_id, workspace_id, day, member_id, model) DO UPDATE
         SET model_calls = s.model_calls + 1, input_tokens = s.input_tokens + excluded.input_tokens,
             output_tokens = s.output_tokens + excluded.output_tokens,
             cache_read_input_tokens = s.cache_read_input_tokens + excluded.cache_read_input_tokens,
             cache_creation_input_tokens = s.cache_creation_input_tokens + excluded.cache_creation_input_tokens`;
    await tx.sql`
      INSERT INTO token_usage AS u (workspace_id, day, model_calls, input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens)
      SELECT id, ${day}, 1, ${usage.input_tokens}, ${usage.output_tokens},
             ${usage.cache_read_input_tokens}, ${usage.cache_creation_input_tokens}
        FROM workspaces WHERE id = ${workspaceId}
      ON CONFLICT (tenant_id, workspace_id, day) DO UPDATE
         SET model_calls = u.model_calls + 1, input_tokens = u.input_tokens + excluded.input_tokens,
             output_tokens = u.output_tokens + excluded.output_tokens,
             cache_read_input_tokens = u.cache_read_input_tokens + excluded.cache_read_input_tokens,
             cache_creation_input_tokens = u.cache_creation_input_tokens + excluded.cache_creation_input_tokens`;
  }

  async listDays(tx: Tx, workspaceId: string, days = DAYS_LISTED): Promise<DailyUsage[]> {
    const rows = await tx.prisma.tokenUsage.findMany({
      where: { workspaceId, day: { gte: this.firstOf(days) } },
      orderBy: { day: 'desc' },
    });
    return rows.map(toDailyUsage);
  }

  async listShares(tx: Tx, workspaceId: string): Promise<UsageShare[]> {
    const rows = await tx.sql<Row.TokenUsage & { memberId: string; email: string; model: string }>`
      SELECT s.*, m.email FROM token_shares s JOIN members m ON m.id = s.member_id
       WHERE s.workspace_id = ${workspaceId} AND s.day >= ${this.firstOf(DAYS_LISTED)}
       ORDER BY s.day DESC, m.email, s.model`;
    return rows.map((row) => ({
      ...toDailyUsage(row),
      member: { id: row.memberId, email: row.email },
      model: row.model,
    }));
  }

  private firstOf(days: number): string {
    return dayOf(after(this.clock.now(), (1 - days) * 86_400_000));
  }
}

function toDailyUsage(row: Row.TokenUsage): DailyUsage {
  return {
    day: row.day,
    model_calls: Number(row.modelCalls),
    input_tokens: Number(row.inputTokens),
    output_tokens: Number(row.outputTokens),
    cache_read_input_tokens: Number(row.cacheReadInputTokens),
    cache_creation_input_tokens: Number(row.cacheCreationInputTokens),
  };
}
