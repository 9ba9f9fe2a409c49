import {
  LIMITS,
  type ApprovalMode,
  type ModelRef,
  type Scope,
  type Session,
  type SessionAgent,
  type SessionResource,
  type Thinking,
} from '#libs/contract';
import { AppError } from '#libs/platform';
import type { OpenCall, Run } from './run.js';

export type Facts = Record<string, string>;

/** How a hosted session is set up. */
export interface Hosting {
  agent: SessionAgent;
  environmentId: string;
  runnerId: string | null;
  workdir: string | null;
  resources: SessionResource[];
  model: ModelRef;
  thinking: Thinking;
  approvalMode: ApprovalMode;
  context: Facts;
  /** Of the credential that last spoke to it. The server's tools can do no more than that could. */
  scopes: Scope[];
  warnings: Session['warnings'];
  /** When its latest runtime began. */
  startedAt: string;
}

export function patchFacts(current: Facts, patch: Record<string, string | null | undefined>): Facts {
  const facts = Object.entries({ ...current, ...patch }).filter(
    (fact): fact is [string, string] => typeof fact[1] === 'string',
  );
  if (facts.length > LIMITS.contextFacts)
    throw new AppError('limit_exceeded', {
      message: `context: has more than the limit of ${LIMITS.contextFacts} facts`,
    });
  return Object.fromEntries(facts);
}

export function hostedFields(hosting: Hosting | null, run: Run | null) {
  const awaited = (run?.calls ?? []).filter(({ by, stage }) => by !== 'server' || stage === 'unconfirmed');
  return {
    agent: hosting && { ...hosting.agent, model: { ...hosting.agent.model, ...hosting.model } },
    environment_id: hosting?.environmentId ?? null,
    runner_id: hosting?.runnerId ?? null,
    workdir: hosting?.workdir ?? null,
    thinking: hosting?.thinking ?? null,
    approval_mode: hosting?.approvalMode ?? null,
    context: hosting?.context ?? {},
    waiting_for: awaited.map((call) => ({ event_id: call.id, needs: needOf(call) })),
    resources: hosting?.resources ?? [],
  } satisfies Partial<Session>;
}

function needOf({ by, stage }: OpenCall): Session['waiting_for'][number]['needs'] {
  if (stage === 'unconfirmed') return 'confirmation';
  return by === 'person' ? 'answer' : 'result';
}
