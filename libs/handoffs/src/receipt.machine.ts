/**
 * What has become of a handoff in a session that received it. It is `provisional` until a prompt shows that someone
 * is there, and then `kept`. With no prompt it is `given_back`, and `lost` if the session wakes and cannot have it
 * again. It is `unseen` if the briefing never reached the agent.
 */
export type ReceiptState = 'provisional' | 'kept' | 'given_back' | 'lost' | 'unseen';

export interface Receipt {
  state: ReceiptState;
  /** The briefing that was to show it to the agent. */
  briefingId: string | null;
  /** By the harness's clock, the start at which it was claimed. */
  startedAt: Date | null;
}

export type Start = Pick<Receipt, 'briefingId' | 'startedAt'>;

export type Signal =
  | ({ type: 'start' } & Start)
  | { type: 'prompt'; at: Date }
  | { type: 'left' }
  | { type: 'briefing_missed'; briefingId: string };

/** With `claim_again`, `next` holds only if that succeeds. Otherwise the receipt is `lost`. */
export interface Reaction {
  next: Receipt;
  action?: 'give_back' | 'claim_again';
}

export function isHeld({ state }: Receipt): boolean {
  return state === 'provisional' || state === 'kept';
}

/** Nothing if the signal does not concern this receipt. */
export function react(receipt: Receipt, signal: Signal): Reaction | undefined {
  const undecided = receipt.state === 'provisional' || receipt.state === 'given_back';
  const action = receipt.state === 'given_back' ? 'claim_again' : undefined;

  switch (signal.type) {
    case 'start': {
      // This briefing shows it too, so news that an earlier one was missed no longer counts.
      const { briefingId, startedAt } = signal;
      return undecided ? { next: { state: 'provisional', briefingId, startedAt }, action } : undefined;
    }
    case 'prompt': {
      // A resumed session uploads its history, whose prompts say nothing about who is there now.
      const isHistory = receipt.startedAt !== null && signal.at < receipt.startedAt;
      return undecided && !isHistory ? { next: { ...receipt, state: 'kept' }, action } : undefined;
    }
    case 'left':
      if (receipt.state !== 'provisional') return undefined;
      return { next: { ...receipt, state: 'given_back' }, action: 'give_back' };
    case 'briefing_missed':
      if (receipt.briefingId !== signal.briefingId || receipt.state === 'unseen') return undefined;
      return { next: { ...receipt, state: 'unseen' }, action: isHeld(receipt) ? 'give_back' : undefined };
  }
}
