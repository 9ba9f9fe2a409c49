import { Injectable } from '@nestjs/common';
import { Tenants, type Actor } from '#libs/auth';
import type { HostedInput } from '#libs/contract';
import { resultKeyOf, Runtimes } from '#libs/lifecycle';
import { AppError, forbidden, invalid, type Tx } from '#libs/platform';
import {
  EventLog,
  isLive,
  lifecycleOf,
  SessionsRepository,
  toEventResource,
  type HostedCommand,
  type HostedSession,
  type StoredEvent,
} from '#libs/sessions';

type Result = Extract<HostedInput, { type: 'user.tool_result' | 'user.custom_tool_result' }>;

interface Taken {
  session: HostedSession;
  causes: StoredEvent[];
}

const FROM_RUNNERS = new Set<HostedInput['type']>([
  'user.tool_result',
  'user.custom_tool_result',
  'carryover.workdir_resolved',
  'carryover.git_state',
]);

/** Turns the events that clients send into commands, for a session whose lock is held. */
@Injectable()
export class Inputs {
  constructor(
    private readonly runtimes: Runtimes,
    private readonly sessions: SessionsRepository,
    private readonly log: EventLog,
    private readonly tenants: Tenants,
  ) {}

  async apply(tx: Tx, actor: Actor, current: HostedSession, inputs: HostedInput[]): Promise<StoredEvent[]> {
    const stored: StoredEvent[] = [];
    let session = current;
    for (const input of inputs) {
      // Or the shell that a runner serves could approve its own calls.
      if (actor.grant && !FROM_RUNNERS.has(input.type)) throw forbidden(`A runner cannot send ${input.type}.`);
      const earlier = await this.findRepeated(tx, session, input);
      const taken = earlier ? { session, causes: [earlier] } : await this.take(tx, actor, session, input);
      stored.push(...taken.causes);
      ({ session } = taken);
    }
    return stored;
  }

  async findRepeated(tx: Tx, { id }: HostedSession, input: HostedInput): Promise<StoredEvent | undefined> {
    return 'key' in input && input.key ? this.log.findByKey(tx, id, input.key) : undefined;
  }

  private async take(tx: Tx, actor: Actor, session: HostedSession, input: HostedInput): Promise<Taken> {
    switch (input.type) {
      case 'user.message':
        await this.tenants.demandRoom(tx);
        return this.command(tx, await this.withRightsOf(tx, actor, session), { type: 'message' }, input);
      case 'user.interrupt':
        return this.command(tx, session, { type: 'interrupt' }, input);
      case 'user.tool_confirmation':
        await this.getCall(tx, session, input.tool_use_id);
        return this.command(
          tx,
          session,
          { type: 'confirm', id: input.tool_use_id, allow: input.result === 'allow' },
          input,
        );
      case 'user.tool_result':
      case 'user.custom_tool_result':
        return this.takeResult(tx, actor, session, input);
      case 'system.message':
      case 'carryover.command':
        return this.command(tx, session, { type: 'note' }, input);
      case 'carryover.git_state':
      case 'carryover.workdir_resolved': {
        if (!isLive(lifecycleOf(session))) return { session, causes: [] };
        const isNamed = input.type === 'carryover.workdir_resolved' && session.hosting.workdir !== null;
        const resolved = isNamed
          ? await this.sessions.saveHosting(tx, session, { ...session.hosting, workdir: input.path })
          : session;
        return this.command(tx, resolved, { type: 'note' }, input);
      }
    }
  }

  private async takeResult(tx: Tx, actor: Actor, session: HostedSession, input: Result): Promise<Taken> {
    const id = input.type === 'user.tool_result' ? input.tool_use_id : input.custom_tool_use_id;
    const call = await this.getCall(tx, session, id);
    const expected = input.type === 'user.tool_result' ? 'agent.tool_use' : 'agent.custom_tool_use';
    if (call.type !== expected)
      throw invalid([{ message: `${input.type} answers an ${expected}, and that call is an ${call.type}.` }]);
    const isQuestion = call.name === 'ask_user';
    if (isQuestion && actor.grant) throw forbidden('A runner cannot answer a question that is put to the person.');

    const open = session.run.calls.find((other) => other.id === id);
    if (open?.stage === 'unconfirmed')
      throw invalid([{ message: 'That call has not been confirmed, so it takes no result.' }]);
    if (open || isQuestion)
      return this.command(tx, session, { type: 'result', id }, { ...input, key: resultKeyOf(id) });
    // A runner repeats a result until it is taken, so one that is late or repeated must not be refused.
    const earlier = await this.log.findByKey(tx, session.id, resultKeyOf(id));
    return { session, causes: earlier ? [earlier] : [] };
  }

  private async command(
    tx: Tx,
    session: HostedSession,
    command: HostedCommand,
    input: HostedInput & { key?: string | null },
  ): Promise<Taken> {
    const { type, key, ...fields } = input;
    const applied = await this.runtimes.apply(tx, session, command, [{ type, key, fields }]);
    if (applied.refused === 'not_pending') throw new AppError('answer_not_pending');
    // An earlier event of the same batch has failed the session.
    if (applied.refused) throw invalid([{ message: 'The session could not go on. Resume it.' }]);
    return applied;
  }

  private async getCall(tx: Tx, session: HostedSession, id: string): Promise<{ type: string; name?: unknown }> {
    const event = await this.log.find(tx, session.id, id);
    if (!event?.type.endsWith('tool_use'))
      throw invalid([{ message: 'The event names no tool call of this session.' }]);
    return toEventResource(event);
  }

  private async withRightsOf(tx: Tx, { permissions }: Actor, session: HostedSession): Promise<HostedSession> {
    if (permissions.join() === session.hosting.scopes.join()) return session;
    return this.sessions.saveHosting(tx, session, { ...session.hosting, scopes: [...permissions] });
  }
}
