import { Injectable } from '@nestjs/common';
import type { DailyUsage, Descriptor, TokenUsage } from '#libs/contract';
import { after, Clock, type Tx } from '#libs/platform';
import type { HostedSession } from '#libs/sessions';
import { Revisions } from '#libs/workspaces';

const STEPS_PER_TURN = 200;
const DAYS_LISTED = 90;

const dayOf = (time: Date): string => time.toISOString().slice(0, 10);

export function totalOf(usage: TokenUsage | null | undefined): number {
  return usage
    ? usage.input_tokens + usage.output_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens
    : 0;
}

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
    if (totalOf(usage) >= perSession) return `The session has used its budget of ${perSession} tokens.`;

    // The day's is the workspace's and no session's, so an admin can stop or free those that are running.
    const perDay = (await this.revisions.getActive(tx, workspaceId)).descriptor.budget?.tokens_per_day;
    const isSpent = perDay && totalOf((await this.listDays(tx, workspaceId, 1))[0]) >= perDay;
    return isSpent ? `The workspace has used its budget of ${perDay} tokens for today, by UTC.` : undefined;
  }

  /** All of a workspace's steps meet at this row, so it is the last thing that a transaction does. */
  async spend(tx: Tx, workspaceId: string, usage: TokenUsage): Promise<void> {
    await tx.sql`
      INSERT INTO token_usage AS u (workspace_id, day, model_calls, input_tokens, output_tokens, cache_read_input_tokens, cache_creation_input_tokens)
      SELECT id, ${dayOf(this.clock.now())}, 1, ${usage.input_tokens}, ${usage.output_tokens},
             ${usage.cache_read_input_tokens}, ${usage.cache_creation_input_tokens}
        FROM workspaces WHERE id = ${workspaceId}
      ON CONFLICT (tenant_id, workspace_id, day) DO UPDATE
         SET model_calls = u.model_calls + 1, input_tokens = u.input_tokens + excluded.input_tokens,
             output_tokens = u.output_tokens + excluded.output_tokens,
             cache_read_input_tokens = u.cache_read_input_tokens + excluded.cache_read_input_tokens,
             cache_creation_input_tokens = u.cache_creation_input_tokens + excluded.cache_creation_input_tokens`;
  }

  async listDays(tx: Tx, workspaceId: string, days = DAYS_LISTED): Promise<DailyUsage[]> {
    const since = dayOf(after(this.clock.now(), (1 - days) * 86_400_000));
    const rows = await tx.prisma.tokenUsage.findMany({
      where: { workspaceId, day: { gte: since } },
      orderBy: { day: 'desc' },
    });
    return rows.map((row) => ({
      day: row.day,
      model_calls: Number(row.modelCalls),
      input_tokens: Number(row.inputTokens),
      output_tokens: Number(row.outputTokens),
      cache_read_input_tokens: Number(row.cacheReadInputTokens),
      cache_creation_input_tokens: Number(row.cacheCreationInputTokens),
    }));
  }
}
