import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError, mayWorkLater } from '#libs/client';
import type { Call, HostedInput, Session } from '#libs/contract';
import { resultFor, type Attendant } from './attendants.js';
import type { HeldSession } from './held-session.js';
import type { Screen } from './terminal/screen.js';
import { Spinner } from './terminal/spinner.js';

const RETRY_MS = 3000;

type Need = Session['waiting_for'][number]['needs'];

export interface Attendance {
  attendant: Attendant;
  screen: Screen;
  hint: () => string;
  /** Stops the waiting, though not the turn. */
  signal: AbortSignal;
}

/** The first thing that the turn waits for, of those that no runner will give. */
async function findWait(held: HeldSession): Promise<{ call: Call; needs: Need } | undefined> {
  for (const { event_id: id, needs } of (await held.read()).waiting_for) {
    const call = held.feed.calls.get(id);
    if (call && (needs !== 'result' || call.type === 'agent.custom_tool_use')) return { call, needs };
  }
  return undefined;
}

async function respond(held: HeldSession, call: Call, needs: Need, { attendant, signal }: Attendance): Promise<void> {
  const { feed } = held;
  const ask = (over: AbortSignal): Promise<HostedInput | undefined> | HostedInput =>
    needs === 'result'
      ? resultFor(call, "The terminal client cannot run an agent's own tools.", { isError: true })
      : attendant[needs](call, over);
  // A call is dropped once it has a result, as after an interrupt or an answer from elsewhere.
  const event = await feed.during(
    () => !feed.calls.has(call.id),
    signal,
    async (over) => ask(over),
  );
  if (!event) return;
  await feed.send(event).catch((error: unknown) => {
    if (!(error instanceof ApiError && error.code === 'answer_not_pending')) throw error;
  });
}

/** Sees the turn that is under way to its end, and answers what it waits for. */
export async function attend(held: HeldSession, attendance: Attendance): Promise<void> {
  const { feed } = held;
  const { screen, hint, signal } = attendance;
  const spinner = new Spinner(screen, hint);
  while (feed.isInTurn && !feed.failure && !signal.aborted) {
    const { position } = feed;
    try {
      const wait = feed.mayWaitForUs ? await findWait(held) : undefined;
      if (wait) {
        spinner.hide();
        await respond(held, wait.call, wait.needs, attendance);
      }
      spinner.show();
      await feed.until(() => feed.position > position, signal);
    } catch (error) {
      if (!mayWorkLater(error)) feed.fail(error);
      else {
        screen.line(`${error.message} Trying again.`, 'yellow');
        await sleep(RETRY_MS, undefined, { signal }).catch(() => undefined);
      }
    }
  }
  spinner.hide();
  const { stop, reply } = feed.turn;
  if (!feed.isInTurn && stop?.type === 'end_turn' && !stop.cut_short && reply === '')
    screen.line('The model ended the turn without a reply.', 'yellow');
}
