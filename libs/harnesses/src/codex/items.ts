// The items in which Codex tells a turn. They show the single calls inside a script that the model has run.
import type { NewEventInput } from '#libs/contract';
import { said, toolResult, type ToolOutcome, toolUse } from '../event-shapes.js';
import { type Fields, fieldsOf, itemsOf, stringOf } from '../values.js';

/** In words by which a baton knows that the command never ran. */
const DECLINED = 'Permission to use this command was refused.';

const stringsOf = (list: unknown): string[] => itemsOf(list).flatMap((item) => stringOf(item) ?? []);

/** Pictures and sounds are named, not sent: they cannot be redacted. */
export function textOf(content: unknown): string {
  if (typeof content === 'string') return content;
  const blocks = itemsOf(content).map(fieldsOf);
  return blocks
    .map(({ type, text }) => (typeof text === 'string' ? text : `[${stringOf(type) ?? 'unknown'}]`))
    .join('\n');
}

/** As the model wrote it, without the shell that it was given to. */
export function commandOf(argv: unknown): string {
  const words = stringsOf(argv);
  const isScript = words.length >= 3 && /^-(?:l?c|Command)$/.test(words.at(-2) ?? '');
  return stringOf(argv) ?? (isScript ? words.slice(-1) : words).join(' ');
}

const call = (key: string | undefined, name: string, input: unknown, outcome: ToolOutcome): NewEventInput[] => [
  toolUse(key, name, input),
  toolResult(key, outcome),
];

function commandEvents(key: string | undefined, item: Fields): NewEventInput[] {
  const command = commandOf(item.command);
  if (item.status === 'declined') return call(key, 'exec_command', { cmd: command }, { text: DECLINED, failed: true });
  const exitCode = typeof item.exit_code === 'number' ? item.exit_code : undefined;
  const outcome = { text: stringOf(item.aggregated_output) ?? '', exitCode, failed: item.status === 'failed' };
  return call(key, 'exec_command', { cmd: command }, outcome);
}

/** One call for each file, as other harnesses make them. */
function patchEvents(key: string | undefined, { changes, status, stderr }: Fields): NewEventInput[] {
  const failed = status === 'failed' || status === 'declined';
  return Object.entries(fieldsOf(changes)).flatMap(([path, change], index) =>
    call(
      key && `${key}:${index}`,
      'apply_patch',
      { ...fieldsOf(change), path },
      { text: stringOf(stderr) ?? '', failed },
    ),
  );
}

function mcpEvents(key: string | undefined, item: Fields): NewEventInput[] {
  const result = fieldsOf(item.result);
  const text = stringOf(fieldsOf(item.error).message) ?? textOf(result.content);
  const name = ['mcp', stringOf(item.server), stringOf(item.tool)].join('__');
  return call(key, name, item.arguments, { text, failed: item.status === 'failed' || result.isError === true });
}

export function eventsOfItem(item: Fields): NewEventInput[] {
  const key = stringOf(item.id);
  switch (item.type) {
    case 'UserMessage':
      return said('user.message', textOf(item.content), key);
    case 'AgentMessage':
      return said('agent.message', textOf(item.content), key);
    case 'Plan':
      return said('agent.message', stringOf(item.text), key);
    case 'Reasoning':
      return said('agent.thinking', [...stringsOf(item.summary_text), ...stringsOf(item.raw_content)].join('\n'), key);
    case 'CommandExecution':
      return commandEvents(key, item);
    case 'FileChange':
      return patchEvents(key, item);
    case 'McpToolCall':
      return mcpEvents(key, item);
    case 'WebSearch':
      return call(key, 'web_search', { query: item.query }, { text: '' });
    case 'ImageView':
      return call(key, 'view_image', { path: item.path }, { text: '[image]' });
    case 'ContextCompaction':
      return [{ type: 'agent.thread_context_compacted', key }];
    default:
      return [];
  }
}
