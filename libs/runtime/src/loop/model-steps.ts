import { Injectable } from '@nestjs/common';
import { Descriptor, type TokenUsage } from '#libs/contract';
import { Deliveries } from '#libs/handoffs';
import { draftOf } from '#libs/lifecycle';
import { AppError, Clock, Database, sha256, type Tx } from '#libs/platform';
import { Previews, SessionsRepository, type HostedSession } from '#libs/sessions';
import { chooseModel, keyOfModel, Revisions, Secrets, type Resolver } from '#libs/workspaces';
import { ModelClient } from '../models/model-client.js';
import { roomOf, StepFault, type ModelRequest } from '../models/model.js';
import { toolsOf, type Tool } from '../tools/catalog.js';
import { Budgets, sumOf } from './budgets.js';
import { cutOf, isFull, type Cut } from './compaction.js';
import { conversationOf, type Conversation } from './conversation.js';
import { MaskedPieces } from './masked-pieces.js';
import { messagesOf } from './messages.js';
import { PreviewWriter } from './preview-writer.js';
import { describeFacts, SUMMARISER, systemPromptOf } from './prompts.js';
import { loadLog } from './recent-log.js';
import { inSpan, recordOf } from './reply-events.js';
import { Steps, type Outcome, type Step } from './steps.js';

type Request = Omit<ModelRequest, 'messages'> & { tools: Tool[] };

/** One model call: for the conversation's next reply or, if that would not fit, for a summary of its older part. */
@Injectable()
export class ModelSteps {
  constructor(
    private readonly db: Database,
    private readonly steps: Steps,
    private readonly sessions: SessionsRepository,
    private readonly revisions: Revisions,
    private readonly secrets: Secrets,
    private readonly budgets: Budgets,
    private readonly client: ModelClient,
    private readonly previews: Previews,
    private readonly deliveries: Deliveries,
    private readonly clock: Clock,
  ) {}

  async take(step: Step): Promise<void> {
    const { session, signal } = step;
    const { id, hosting, eventCount } = session;
    const { descriptor, resolve, spent, log } = await this.db.inTenant(session.tenantId, (tx) =>
      this.gather(tx, session),
    );
    if (spent) {
      await this.steps.report(step, () => ({ report: { type: 'halted', message: spent } }));
      return;
    }

    const [system, tools] = [systemPromptOf(hosting), toolsOf(hosting.agent.tools)];
    const request = {
      ...(await bind(descriptor, session, resolve)),
      thinking: hosting.thinking,
      system,
      tools,
      signal,
    };
    const head = JSON.stringify([hosting.model, system, tools, log.summary?.seq]);
    const conversation = conversationOf(id, log, sha256(head).slice(0, 12));
    const room = roomOf(request.model).input;

    const planned = isFull(conversation, room, head.length) && cutOf(conversation, room, eventCount, false);
    if (planned) return this.compact(step, request, planned);
    try {
      await this.reply(step, request, conversation);
    } catch (error) {
      const forced =
        error instanceof StepFault &&
        error.fault === 'conversation_too_long' &&
        cutOf(conversation, room / 2, eventCount, true);
      if (!forced) throw error;
      await this.compact(step, request, forced);
    }
  }

  private async gather(tx: Tx, session: HostedSession) {
    const [revision, resolve, log] = await Promise.all([
      this.revisions.find(tx, session.workspaceId, session.revisionId),
      this.secrets.resolver(tx, session.workspaceId),
      loadLog(tx, session.id, session.eventCount),
    ]);
    // Checked again just before use, since the row may come from another release, or not from publishing at all.
    const { data: descriptor } = Descriptor.safeParse(revision?.descriptor ?? {});
    if (!descriptor) throw new StepFault('model_unavailable');
    return { descriptor, resolve, log, spent: await this.budgets.findSpent(tx, session, descriptor) };
  }

  private async reply(step: Step, request: Request, conversation: Conversation): Promise<void> {
    const { tenantId, id, run, eventCount, hosting } = step.session;
    const masked = new MaskedPieces();
    const writer = new PreviewWriter((pieces) =>
      this.db.inTenant(tenantId, async (tx) =>
        this.previews.add(tx, id, run.epoch, masked.pass(pieces, await tx.mask())),
      ),
    );
    const reply = await this.client
      .call({ ...request, messages: messagesOf(conversation), onText: writer.add })
      .finally(() => writer.stop());

    const start = { model: hosting.model, context_through: eventCount, prefix: conversation.prefix };
    await this.commit(step, reply.usage, async (tx, session) => {
      // Only now has the briefing's handoff been seen. Had the call failed, the session's end would give it back.
      await this.deliveries.signal(tx, session, { type: 'prompt', at: this.clock.now() });
      // Read again, for any event that this has added.
      const { eventCount: count } = (await this.sessions.find(tx, id)) ?? session;
      return recordOf({ ...session, eventCount: count }, reply, request.tools, start);
    });
  }

  private async compact(step: Step, request: Request, { through, transcript }: Cut): Promise<void> {
    const messages = [{ role: 'user' as const, content: [{ type: 'text' as const, text: transcript }] }];
    const { text, usage, stop } = await this.client.call({
      ...request,
      system: SUMMARISER,
      tools: [],
      thinking: 'off',
      messages,
    });
    // What a model says as it refuses must not take the place of the conversation.
    if (stop?.type === 'refusal') throw new StepFault('model_request_refused');
    if (text.trim() === '') throw new StepFault('model_unreachable', {});

    await this.commit(step, usage, (_, session) => {
      const summary = [text, describeFacts(session.hosting.context)].filter(Boolean).join('\n\n');
      const compacted = draftOf({
        type: 'agent.thread_context_compacted',
        content: [{ type: 'text', text: summary }],
        through_seq: through,
      });
      return {
        report: { type: 'compacted' },
        events: [...inSpan(session, { model: session.hosting.model }, usage), compacted],
      };
    });
  }

  /** The workspace has spent the tokens even if the step has been disowned. */
  private commit(
    step: Step,
    usage: TokenUsage,
    decide: (tx: Tx, session: HostedSession) => Outcome | Promise<Outcome>,
  ): Promise<void> {
    return this.db.inTenant(step.session.tenantId, async (tx) => {
      await this.steps.reportIn(tx, step, async (_, session) => ({
        ...(await decide(tx, session)),
        session: { ...session, usage: sumOf(session.usage, usage) },
      }));
      await this.budgets.spend(tx, step.session, usage);
    });
  }
}

async function bind(
  descriptor: Descriptor,
  { hosting }: HostedSession,
  resolve: Resolver,
): Promise<Pick<ModelRequest, 'model' | 'key'>> {
  try {
    const { model } = chooseModel({ ...descriptor, default_model: undefined }, hosting.model);
    return { model, key: await keyOfModel(model, resolve) };
  } catch (error) {
    throw error instanceof AppError ? new StepFault('model_unavailable') : error;
  }
}
