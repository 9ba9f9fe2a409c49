// Who answers when a turn waits for an approval or has a question.
import { LOOP_TOOLS, type Call, type HostedInput } from '#libs/contract';
import { clipText } from '#libs/redaction';
import { describeWhole } from './calls.js';
import type { HeldSession } from './held-session.js';
import type { Screen } from './terminal/screen.js';

const LONGEST_REASON = 4000;
const NOBODY = 'This session runs unattended, so nobody can';

/** Each gives the event to send, or nothing if `signal` aborts first. */
export interface Attendant {
  confirmation(call: Call, signal: AbortSignal): Promise<HostedInput | undefined>;
  answer(call: Call, signal: AbortSignal): Promise<HostedInput | undefined>;
}

const allow = ({ id }: Call): HostedInput => ({ type: 'user.tool_confirmation', tool_use_id: id, result: 'allow' });

function deny({ id }: Call, reason: string | undefined): HostedInput {
  const message = reason ? clipText(reason, LONGEST_REASON) : undefined;
  return { type: 'user.tool_confirmation', tool_use_id: id, result: 'deny', deny_message: message };
}

export function resultFor({ id }: Call, text: string, { isError = false } = {}): HostedInput {
  const content = [{ type: 'text' as const, text }];
  return { type: 'user.custom_tool_result', custom_tool_use_id: id, content, is_error: isError };
}

export const nobody: Attendant = {
  confirmation: (call) => Promise.resolve(deny(call, `${NOBODY} approve this. Do without it, or say what is left.`)),
  answer: (call) =>
    Promise.resolve(resultFor(call, `${NOBODY} answer. Decide yourself, and say what you assumed.`, { isError: true })),
};

export class Person implements Attendant {
  /** The calls that waited when the person said "always". The new mode holds only for later ones. */
  private allowed = new Set<string>();

  constructor(
    private readonly held: HeldSession,
    private readonly screen: Screen,
    private readonly ask: (prompt: string, signal: AbortSignal) => Promise<string | undefined>,
  ) {}

  async confirmation(call: Call, signal: AbortSignal): Promise<HostedInput | undefined> {
    if (this.allowed.has(call.id)) return allow(call);
    this.screen.line(`Allow this ${call.name} call?`, 'yellow');
    for (const line of describeWhole(call)) this.screen.line(...line);
    for (;;) {
      const typed = await this.ask('[y]es, [n]o and why, [a]lways: ', signal);
      if (typed === undefined) return undefined;
      if (/^y(es)?$/i.test(typed)) return allow(call);
      const refusal = /^no?(?:[\s,.:;]+(.*))?$/is.exec(typed);
      if (refusal) return deny(call, refusal[1]);
      if (/^a(lways)?$/i.test(typed)) return this.allowAll(call);
      this.screen.line('Type y, n or a. A reason can follow n, as in: n use the staging database', 'dim');
    }
  }

  async answer(call: Call, signal: AbortSignal): Promise<HostedInput | undefined> {
    const { question = JSON.stringify(call.input), options = [] } =
      LOOP_TOOLS.ask_user.input.safeParse(call.input).data ?? {};
    this.screen.line(question, 'yellow');
    for (const [index, option] of options.entries()) this.screen.line(`  ${index + 1}. ${option}`);
    for (;;) {
      const typed = await this.ask(options.length > 0 ? 'A number, or your own answer: ' : 'Your answer: ', signal);
      if (typed === undefined) return undefined;
      if (typed !== '') return resultFor(call, (/^\d+$/.test(typed) && options[Number(typed) - 1]) || typed);
    }
  }

  private async allowAll(call: Call): Promise<HostedInput> {
    await this.held.change({ approval_mode: 'allow-all' });
    this.allowed = new Set(this.held.feed.calls.keys());
    this.screen.line('Approval is now allow-all. /approval changes it back.', 'dim');
    return allow(call);
  }
}
