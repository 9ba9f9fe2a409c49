import { actionOf, gistOf, type Call, type Todo } from '#libs/contract';
import { changeOf, type Change } from './changes.js';

export type Field = [name: string, value: string];

/** A call as it is shown. */
export interface CallView {
  kind: 'run' | 'edit' | 'plan' | 'ask' | 'other';
  name: string;
  gist: string;
  command?: string;
  change?: Change;
  todos?: Todo[];
  /** The rest of its input. */
  fields: Field[];
}

const LONGEST_GIST = 300;
const views = new WeakMap<Call, CallView>();

/** A character that has no shape, or that reorders those around it, could make a command look like another. */
export function reveal(text: string): string {
  return text.replace(
    /(?![\n\t]|\r\n)[\p{Cc}\p{Bidi_Control}\u200b\ufeff]/gu,
    (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`,
  );
}

function partsOf(name: string, input: Call['input']): Omit<CallView, 'name' | 'fields'> & { from: string[] } {
  const action = actionOf(name, input);
  const gist = Object.keys(input).length > 0 ? gistOf({ file_path: input.filePath, ...input }) : '';
  if (action?.kind === 'run') {
    const from = ['command', 'cmd'].filter((field) => String(input[field]).trim() === action.command);
    return { kind: 'run', gist: action.command, command: action.command, from };
  }
  if (action?.kind === 'ask') return { kind: 'ask', gist: action.questions.join(' '), from: [] };
  if (action?.kind === 'set_todos') {
    const { todos } = action;
    const done = todos.filter(({ status }) => status === 'done');
    return { kind: 'plan', gist: `${done.length} of ${todos.length} done`, todos, from: ['todos', 'plan'] };
  }
  const path = action?.kind === 'edit' ? action.path : undefined;
  const change = changeOf(input, path !== undefined);
  if (!change) return { kind: 'other', gist, from: [] };
  const files = change.hunks.flatMap(({ lines }) => /^ \w+ File: (.*)/.exec(lines[0] ?? '')?.[1] ?? []);
  return { kind: 'edit', gist: path ?? (files.join(', ') || gist), change, from: change.from };
}

export function fieldsOf(input: Call['input']): Field[] {
  return Object.entries(input).map(([name, value]) => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value, null, 2),
  ]);
}

function build(call: Call): CallView {
  const input = Object(call.input) as Call['input'];
  const { from, gist, ...parts } = partsOf(call.name, input);
  const fields = fieldsOf(input).filter(([name]) => !from.includes(name) && input[name] !== null);
  return { ...parts, fields, name: call.name.replace(/^mcp__.+?__/, ''), gist: reveal(gist.slice(0, LONGEST_GIST)) };
}

/** Kept, since a row is made anew each time that it scrolls into view, and a diff takes time. */
export function viewOf(call: Call): CallView {
  const view = views.get(call) ?? build(call);
  views.set(call, view);
  return view;
}
