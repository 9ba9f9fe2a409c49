import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';

export interface HookOutput {
  systemMessage?: string;
  hookSpecificOutput?: { hookEventName: string; additionalContext: string };
}

export type RunHook = (payload: Record<string, unknown>) => Promise<HookOutput>;

/** Plays one session of Claude Code: it writes the transcript and fires the hooks as the real program does. */
export class Actor {
  readonly transcript: string;

  constructor(
    private readonly runHook: RunHook,
    readonly cwd: string,
    transcriptFolder: string,
    readonly id: string = randomUUID(),
  ) {
    this.transcript = join(transcriptFolder, `${id}.jsonl`);
  }

  fire(event: string, fields: Record<string, unknown> = {}): Promise<HookOutput> {
    const common = { session_id: this.id, transcript_path: this.transcript, cwd: this.cwd };
    return this.runHook({ ...common, hook_event_name: event, ...fields });
  }

  write(role: 'user' | 'assistant', content: unknown): void {
    const record = { type: role, uuid: randomUUID(), timestamp: new Date().toISOString(), message: { role, content } };
    appendFileSync(this.transcript, `${JSON.stringify(record)}\n`);
  }

  start(source = 'startup'): Promise<HookOutput> {
    return this.fire('SessionStart', { source });
  }

  async prompt(prompt: string): Promise<HookOutput> {
    const output = await this.fire('UserPromptSubmit', { prompt });
    this.write('user', prompt);
    return output;
  }

  useTool(name: string, input: Record<string, unknown>, result: string, { failed = false } = {}): void {
    const id = `toolu_${randomUUID().replaceAll('-', '')}`;
    this.write('assistant', [{ type: 'tool_use', id, name, input }]);
    this.write('user', [{ type: 'tool_result', tool_use_id: id, content: result, is_error: failed }]);
  }

  reply(text: string): Promise<HookOutput> {
    this.write('assistant', [{ type: 'text', text }]);
    return this.fire('Stop', { last_assistant_message: text });
  }

  end(): Promise<HookOutput> {
    return this.fire('SessionEnd', { reason: 'other' });
  }
}
