import { formatCount } from '../../ui/index.js';
import { LIMITS, type Call, type HostedInput } from '#libs/contract';

/** The server would cut a longer text, and the person would not know. */
function blocksOf(text: string): [{ type: 'text'; text: string }] {
  if (text.length > LIMITS.eventText)
    throw new Error(
      `A message has at most ${formatCount(LIMITS.eventText)} characters. This has ${formatCount(text.length)}.`,
    );
  return [{ type: 'text', text }];
}

export const messageOf = (text: string, key?: string): HostedInput => ({
  type: 'user.message',
  content: blocksOf(text),
  key,
});

export const answerTo = ({ id }: Call, text: string): HostedInput => ({
  type: 'user.custom_tool_result',
  custom_tool_use_id: id,
  content: blocksOf(text),
});
