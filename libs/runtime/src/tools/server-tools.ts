import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { LIMITS, LOOP_TOOLS, TOOLS, type ToolName, type ToolUseEvent } from '#libs/contract';
import { resultOf } from '#libs/lifecycle';
import { AppError, Database, Log, parse, type Tx } from '#libs/platform';
import { clipText, scrub } from '#libs/redaction';
import {
  EventLog,
  patchFacts,
  SessionsRepository,
  type EventDraft,
  type HostedSession,
  type OpenCall,
} from '#libs/sessions';
import { Toolbox } from '#libs/tools';
import { Steps, type Step } from '../loop/steps.js';

/** Runs one call of the tools that are the server's own. None of them executes anything. */
@Injectable()
export class ServerTools {
  constructor(
    private readonly db: Database,
    private readonly steps: Steps,
    private readonly toolbox: Toolbox,
    private readonly events: EventLog,
    private readonly sessions: SessionsRepository,
    private readonly log: Log,
  ) {}

  async serve(step: Step, actor: Actor, call: OpenCall): Promise<void> {
    const { session } = step;
    const event = await this.db.inTenant(session.tenantId, (tx) => this.events.find(tx, session.id, call.id));
    const { name, input } = JSON.parse(event?.payload ?? '{}') as ToolUseEvent;
    const answer = (texts: string[], isError = false): EventDraft[] => [
      resultOf(
        call,
        texts.map((text) => clipText(text, 2 * LIMITS.memoryBytes)),
        isError,
      ),
    ];
    try {
      const texts = name in LOOP_TOOLS ? ['Noted.'] : await this.useToolbox(actor, session, name as ToolName, input);
      if (name === 'update_plan') parse(LOOP_TOOLS.update_plan.input, input);
      await this.steps.report(step, async (tx, current) => ({
        session: name === 'set_context' ? await this.setContext(tx, current, input) : current,
        report: { type: 'served' },
        events: answer(texts),
      }));
    } catch (thrown) {
      // The model reads what went wrong, and can put its call right.
      const error = AppError.from(thrown);
      if (error.code === 'dependency_unavailable') throw error;
      if (error.code === 'internal') this.log.error('tool call failed', { error });
      await this.steps.report(step, () => ({
        report: { type: 'served' },
        events: answer([`${error.message} [${error.code}]`], true),
      }));
    }
  }

  private async useToolbox(
    actor: Actor,
    session: HostedSession,
    name: ToolName,
    input: Record<string, unknown>,
  ): Promise<string[]> {
    const readOnly = session.hosting.resources.filter(({ access }) => access === 'read_only');
    const caller = { ...actor, readOnlyStoreIds: readOnly.map(({ memory_store_id }) => memory_store_id) };
    const { blocks } = await this.toolbox.run(
      { actor: caller },
      name,
      'session_id' in TOOLS[name].input.shape ? { ...input, session_id: session.id } : input,
    );
    return blocks;
  }

  private async setContext(tx: Tx, session: HostedSession, input: Record<string, unknown>): Promise<HostedSession> {
    const { key, value } = parse(LOOP_TOOLS.set_context.input, { ...input, value: input.value ?? undefined });
    const context = patchFacts(session.hosting.context, scrub({ [key]: value }));
    await this.events.note(tx, session.id, 'context_changed', { context, by: 'agent' });
    return this.sessions.saveHosting(tx, session, { ...session.hosting, context });
  }
}
