// What differs between the two protocols. Each library is loaded when it is first needed, which an API process never does.
import type {
  JSONSchema7,
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
} from '@ai-sdk/provider';
import type { Model } from '#libs/contract';
import type { Fetch } from '#libs/platform';
import { roomOf, type Message, type ModelRequest } from './model.js';

type Protocol = (
  request: ModelRequest,
  fetch: Fetch,
) => Promise<{ model: LanguageModelV3; options: LanguageModelV3CallOptions }>;

const THINKING_TOKENS = { minimal: 1024, low: 2048, medium: 8192, high: 16_384 };
const CACHED = { anthropic: { cacheControl: { type: 'ephemeral' } } };
const OPENAI = 'https://api.openai.com/v1';

const anthropic: Protocol = async (request, fetch) => {
  const { createAnthropic } = await import('@ai-sdk/anthropic');
  const { model, key, thinking, system, messages } = request;
  // Both are always given, or the library would take them from this process's environment.
  const provider = createAnthropic({
    baseURL: `${(model.base_url ?? 'https://api.anthropic.com').replace(/(?:\/v1)?\/*$/, '')}/v1`,
    apiKey: key ?? 'none',
    fetch: fetch as typeof globalThis.fetch,
  });

  // The mark before the last is where the previous call ended, and so is what this one can read from the cache.
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  const marked = messages.map((message, index) =>
    index === messages.length - 1 || index === lastReply - 1 ? { ...message, providerOptions: CACHED } : message,
  );
  const prompt: LanguageModelV3Message[] = [{ role: 'system', content: system, providerOptions: CACHED }, ...marked];
  const { output } = roomOf(model);
  const options = { ...shared(request), prompt, maxOutputTokens: output };
  if (thinking === 'off' || output < 2 * THINKING_TOKENS.minimal) return { model: provider(model.id), options };

  const { getModelCapabilities } = await import('@ai-sdk/anthropic/internal');
  const budgetTokens = Math.min(THINKING_TOKENS[thinking], Math.floor(output / 2));
  const thinks = getModelCapabilities(model.id).rejectsBudgetThinking
    ? {
        providerOptions: {
          anthropic: { thinking: { type: 'adaptive' }, effort: thinking === 'minimal' ? 'low' : thinking },
        },
      }
    : {
        providerOptions: { anthropic: { thinking: { type: 'enabled', budgetTokens } } },
        maxOutputTokens: output - budgetTokens,
      };
  return { model: provider(model.id), options: { ...options, ...thinks } };
};

const openai: Protocol = async (request, fetch) => {
  const { createOpenAICompatible } = await import('@ai-sdk/openai-compatible');
  const { model, key, thinking, system, messages } = request;
  const given = model.base_url ?? OPENAI;
  const baseURL = new URL(given).pathname === '/' ? new URL('/v1', given).href : given;
  const provider = createOpenAICompatible({
    name: 'compatible',
    baseURL,
    apiKey: key ?? undefined,
    includeUsage: true,
    fetch: fetch as typeof globalThis.fetch,
    // OpenAI's own reasoning models refuse the older name, which is the only one that some other servers know.
    transformRequestBody: ({ max_tokens: most, ...body }) => ({
      ...body,
      [baseURL === OPENAI ? 'max_completion_tokens' : 'max_tokens']: most as unknown,
    }),
  });
  const options: LanguageModelV3CallOptions = {
    ...shared(request),
    prompt: [{ role: 'system', content: system }, ...messages.map(withTextResults)],
    maxOutputTokens: model.max_output_tokens,
    providerOptions: thinking === 'off' ? {} : { compatible: { reasoningEffort: thinking } },
  };
  return { model: provider(model.id), options };
};

export const PROTOCOLS: Record<Model['protocol'], Protocol> = { anthropic, openai };

function shared({ tools, signal }: ModelRequest): Pick<LanguageModelV3CallOptions, 'tools' | 'abortSignal'> {
  return {
    tools: tools.map(({ name, description, inputSchema }) => ({
      type: 'function',
      name,
      description,
      inputSchema: inputSchema as JSONSchema7,
    })),
    abortSignal: signal,
  };
}

/** Chat Completions takes only text from a tool. */
function withTextResults(message: Message): Message {
  if (message.role !== 'tool') return message;
  const content = message.content.map((part) => {
    if (part.type !== 'tool-result' || part.output.type !== 'content') return part;
    const texts = part.output.value.map((block) =>
      block.type === 'text' ? block.text : '[A file that this model cannot be shown.]',
    );
    return { ...part, output: { type: 'text' as const, value: texts.join('\n') } };
  });
  return { ...message, content };
}
