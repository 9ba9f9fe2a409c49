import type { LanguageModelV3Message, SharedV3ProviderMetadata } from '@ai-sdk/provider';
import type { Model, StopReason, Thinking, TokenUsage } from '#libs/contract';
import type { Fault, PreviewType } from '#libs/sessions';

export type Message = Exclude<LanguageModelV3Message, { role: 'system' }>;

export interface ModelRequest {
  model: Model;
  key: string | null;
  thinking: Thinking;
  system: string;
  tools: { name: string; description: string; inputSchema: object }[];
  messages: Message[];
  signal: AbortSignal;
  onText?: (type: PreviewType, text: string) => void;
}

/** What a provider wants back with a part when that is sent again, such as the signature of a thought. */
export type Seal = SharedV3ProviderMetadata;

export interface Reply {
  thoughts: { text: string; seal?: Seal }[];
  text: string;
  /** `input` is JSON, unless the model went wrong or was cut off. */
  calls: { id: string; name: string; input: string; seal?: Seal }[];
  usage: TokenUsage;
  /** Set unless the model came to an end by itself. */
  stop?: StopReason;
}

/** A step cannot go on. It carries none of a provider's words, which may repeat a key or the conversation. */
export class StepFault extends Error {
  override readonly name = 'StepFault';

  constructor(
    readonly fault: Fault,
    readonly retry?: { afterMs?: number },
    readonly status?: number,
  ) {
    super(fault);
  }
}

const WINDOWS = { anthropic: 200_000, openai: 128_000 };

/** In tokens: what a model can be sent, and what it may write. */
export function roomOf({ protocol, context_window: window = WINDOWS[protocol], max_output_tokens: most }: Model): {
  input: number;
  output: number;
} {
  const output = most ?? Math.min(Math.ceil(window / 4), 32_000);
  return { input: window - Math.min(output, window / 2), output };
}
