// From a provider's stream to one reply.
import type { LanguageModelV3StreamPart, LanguageModelV3Usage } from '@ai-sdk/provider';
import { LIMITS, type StopReason, type TokenUsage } from '#libs/contract';
import { StepFault, type ModelRequest, type Reply } from './model.js';

const STOPS: Record<string, StopReason> = {
  'content-filter': { type: 'refusal' },
  length: { type: 'end_turn', cut_short: 'output_limit' },
};

export async function readReply(
  stream: ReadableStream<LanguageModelV3StreamPart>,
  onText: ModelRequest['onText'],
): Promise<Reply> {
  const reply: Omit<Reply, 'usage'> = { thoughts: [], text: '', calls: [] };
  let length = 0;
  for await (const part of stream) {
    length += 'delta' in part ? part.delta.length : 0;
    if (length > LIMITS.replyText || reply.calls.length > LIMITS.replyCalls)
      throw new StepFault('model_reply_too_long');
    const thought = reply.thoughts.at(-1);
    switch (part.type) {
      case 'text-delta':
        reply.text += part.delta;
        onText?.('agent.message', part.delta);
        break;
      case 'reasoning-start':
        reply.thoughts.push({ text: '', seal: part.providerMetadata });
        break;
      case 'reasoning-delta':
        if (thought)
          Object.assign(thought, { text: thought.text + part.delta, seal: part.providerMetadata ?? thought.seal });
        if (reply.thoughts.length === 1) onText?.('agent.thinking', part.delta);
        break;
      case 'tool-call':
        reply.calls.push({ id: part.toolCallId, name: part.toolName, input: part.input, seal: part.providerMetadata });
        break;
      case 'error':
        throw new Error('The stream failed.', { cause: part.error });
      case 'finish':
        return { ...reply, usage: usageOf(part.usage), stop: STOPS[part.finishReason.unified] };
      default:
    }
  }
  throw new Error('The stream ended before the reply did.');
}

function usageOf({ inputTokens, outputTokens }: LanguageModelV3Usage): TokenUsage {
  const count = (tokens = 0): number => (Number.isSafeInteger(tokens) && tokens > 0 ? Math.min(tokens, 1e9) : 0);
  return {
    input_tokens: count(inputTokens.noCache ?? inputTokens.total),
    output_tokens: count(outputTokens.total),
    cache_read_input_tokens: count(inputTokens.cacheRead),
    cache_creation_input_tokens: count(inputTokens.cacheWrite),
  };
}
