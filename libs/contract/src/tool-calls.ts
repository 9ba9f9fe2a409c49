// What a tool call means, for a baton or a transcript. Harnesses name the same few tools differently.

export type TodoStatus = 'pending' | 'in_progress' | 'done';

export interface Todo {
  id?: string;
  text: string;
  status: TodoStatus;
}

export type Action =
  | { kind: 'run'; command: string }
  | { kind: 'edit'; path: string }
  | { kind: 'set_todos'; todos: Todo[] }
  | { kind: 'add_todo'; text: string }
  | { kind: 'change_todo'; id: string; text?: string; status?: TodoStatus | 'dropped' }
  | { kind: 'ask'; questions: string[] };

type Input = Record<string, unknown>;

export function actionOf(tool: string, input: Input): Action | undefined {
  switch (tool.toLowerCase().replaceAll('_', '')) {
    case 'bash':
    case 'powershell':
    case 'shell':
    case 'shellcommand':
    case 'execcommand':
    case 'runshellcommand': {
      const command = field(input, 'command', 'cmd');
      return command ? { kind: 'run', command } : undefined;
    }
    case 'write':
    case 'edit':
    case 'multiedit':
    case 'notebookedit':
    case 'writefile':
    case 'applypatch':
    case 'strreplace':
    case 'replace': {
      const path = field(input, 'file_path', 'filePath', 'notebook_path', 'path');
      return path ? { kind: 'edit', path } : undefined;
    }
    case 'todowrite':
    case 'writetodos':
    case 'updateplan':
      return { kind: 'set_todos', todos: items(input.todos ?? input.plan).flatMap(toTodo) };
    case 'taskcreate': {
      const text = field(input, 'subject', 'description');
      return text ? { kind: 'add_todo', text } : undefined;
    }
    case 'taskupdate': {
      const id = field(input, 'taskId');
      return id ? { kind: 'change_todo', id, text: field(input, 'subject'), status: statusOf(input) } : undefined;
    }
    case 'askuser':
    case 'askuserquestion':
    case 'requestuserinput':
    case 'question':
      return { kind: 'ask', questions: [input, ...items(input.questions)].flatMap((q) => field(q, 'question') ?? []) };
    default:
      return undefined;
  }
}

/** The first of these fields that has a value. A model's input can be of any shape. */
function field(input: Input, ...names: string[]): string | undefined {
  const value = names
    .map((name) => input[name])
    .find((found) => typeof found === 'string' || typeof found === 'number');
  return String(value ?? '').trim() || undefined;
}

function items(list: unknown): Input[] {
  return Array.isArray(list) ? list.filter((item): item is Input => typeof item === 'object' && item !== null) : [];
}

const STATUSES = new Map<string | undefined, TodoStatus | 'dropped'>([
  ['pending', 'pending'],
  ['in_progress', 'in_progress'],
  ['completed', 'done'],
  ['cancelled', 'dropped'],
  ['deleted', 'dropped'],
]);

function statusOf(item: Input): TodoStatus | 'dropped' | undefined {
  return STATUSES.get(field(item, 'status'));
}

function toTodo(item: Input): Todo[] {
  const text = field(item, 'content', 'step', 'description');
  const status = statusOf(item) ?? 'pending';
  return text && status !== 'dropped' ? [{ text, status }] : [];
}
