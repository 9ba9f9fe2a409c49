// A conversation in the form that providers insist on: it starts and ends with the user, no text is empty, and each
// call is followed at once by its result.
import type {
  LanguageModelV3FilePart,
  LanguageModelV3TextPart,
  LanguageModelV3ToolResultOutput,
} from '@ai-sdk/provider';
import type { Content } from '#libs/contract';
import type { Message } from '../models/model.js';
import type { Call, Conversation, Exchange } from './conversation.js';
import { summaryHeading } from './prompts.js';

type Part = LanguageModelV3TextPart | (LanguageModelV3FilePart & { data: string });

const say = (text: string): LanguageModelV3TextPart => ({ type: 'text', text: text.toWellFormed() });

export function messagesOf({ summary, exchanges }: Conversation): Message[] {
  const messages: Message[] = [];
  const tell = (parts: Part[]): void => {
    const last = messages.at(-1);
    if (last?.role === 'user') last.content.push(...parts);
    else if (parts.length > 0) messages.push({ role: 'user', content: parts });
  };

  if (summary) tell([say(`${summaryHeading}\n\n${summary}`)]);
  for (const exchange of exchanges) {
    tell(partsOf(exchange.input));
    const reply = replyOf(exchange);
    const last = messages.at(-1)?.role;
    if (!last || (last === 'assistant' && (reply.length > 0 || exchange === exchanges.at(-1)))) tell([say('Go on.')]);
    messages.push(...reply);
  }
  return messages;
}

function replyOf({ thoughts, texts, calls }: Exchange): Message[] {
  const said = texts.filter((text) => text.trim() !== '').map(say);
  if (said.length === 0 && calls.length === 0) return [];
  const reply: Message = {
    role: 'assistant',
    content: [
      ...thoughts.map(({ text, seal }) => ({ type: 'reasoning' as const, text, providerOptions: seal })),
      ...said,
      ...calls.map(({ id, name, input, seal }) => ({
        type: 'tool-call' as const,
        toolCallId: id,
        toolName: name,
        input,
        providerOptions: seal,
      })),
    ],
  };
  const results = calls.map((call) => ({
    type: 'tool-result' as const,
    toolCallId: call.id,
    toolName: call.name,
    output: outputOf(call),
  }));
  return calls.length > 0 ? [reply, { role: 'tool', content: results }] : [reply];
}

function outputOf({ result }: Call): LanguageModelV3ToolResultOutput {
  if (!result) return { type: 'error-text', value: 'No result was recorded.' };
  const parts = partsOf(result.content);
  if (result.isError || parts.every(({ type }) => type === 'text')) {
    const value = parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n') || '(no output)';
    return { type: result.isError ? 'error-text' : 'text', value };
  }
  const value = parts.map((part) => {
    if (part.type === 'text') return part;
    return {
      type: part.mediaType.startsWith('image/') ? ('image-data' as const) : ('file-data' as const),
      data: part.data,
      mediaType: part.mediaType,
    };
  });
  return { type: 'content', value };
}

const SHOWN = /^(?:image\/(?:png|jpeg|gif|webp)|application\/pdf)$/;

/** A harness's images were cut or left out when they were recorded. */
function partsOf(content: Content): Part[] {
  return content.flatMap((block): Part[] => {
    if (typeof block.text === 'string') return block.text.trim() === '' ? [] : [say(block.text)];
    const { data, media_type: mediaType } = (block.source ?? {}) as { data?: unknown; media_type?: unknown };
    const isWhole =
      typeof data === 'string' && typeof mediaType === 'string' && SHOWN.test(mediaType) && !data.includes('[');
    return [isWhole ? { type: 'file', data, mediaType } : say('[Something that was not recorded.]')];
  });
}
