// Settings under which the real Claude Code and Codex talk to a scripted model, and to nothing else.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Laptop } from './laptop.js';
import { type Script, startScriptedModel } from './scripted-model.js';

export const claudeEnv = (laptop: Laptop, modelUrl: string) => ({
  CARRYOVER_HOME: undefined,
  ANTHROPIC_BASE_URL: modelUrl,
  ANTHROPIC_API_KEY: 'made-up',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_TMPDIR: join(laptop.folder, 'tmp'),
  DISABLE_AUTOUPDATER: '1',
});

const CODEX_CONFIG = `model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
analytics = { enabled = false }
features = { plugins = false, apps = false, shell_snapshot = false }
tools = { update_plan = { enabled = true } }

[model_providers.scripted]
name = "scripted"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
`;

/** A step in which Codex's model calls a tool, as it does by default: from a script. */
export const viaScript = (tool: string, input: unknown) => ({
  use: 'exec',
  freeform: true as const,
  input: `text(await tools.${tool}(${JSON.stringify(input)}))`,
});

export class Codex {
  readonly configPath: string;

  constructor(
    private readonly laptop: Laptop,
    private readonly program: string,
  ) {
    this.configPath = join(laptop.folder, '.codex/config.toml');
    mkdirSync(dirname(this.configPath));
    writeFileSync(this.configPath, CODEX_CONFIG);
  }

  /** Runs `codex exec ARGS`. The hooks count as trusted. */
  async exec(args: string[], steps: Script = []) {
    const model = await startScriptedModel(steps);
    const running = this.launch(['exec', '--json', '--dangerously-bypass-hook-trust', ...args], model.url);
    running.child.stdin!.end();
    const { code, stdout, stderr } = await running.ended.finally(() => model.close());
    if (code !== 0) throw new Error(`Codex ended with ${code}:\n${stdout}${stderr}`);
    return { id: /"thread_id":"(.*?)"/.exec(stdout)![1], requests: model.requests, told: model.requests[0] };
  }

  /** Talks to Codex as its terminal interface does. */
  async serve(modelUrl?: string) {
    const running = this.launch(['app-server'], modelUrl);
    let calls = 0;
    const call = async (method: string, params: object) => {
      const id = ++calls;
      running.child.stdin!.write(`${JSON.stringify({ id, method, params })}\n`);
      const [line] = await running.untilPrinted(new RegExp(`^\\{"(?:id":${id},.*|error":.*"id":${id}\\})\\n`, 'm'));
      const { result, error } = JSON.parse(line);
      if (error) throw new Error(`${method}: ${error.message}`);
      return result;
    };
    await call('initialize', { clientInfo: { name: 'test', version: '1' } });
    return {
      call,
      async turn(threadId: string, text: string) {
        const { turn } = await call('turn/start', { threadId, input: [{ type: 'text', text }] });
        await running.untilPrinted(new RegExp(`"turn/completed".*${turn.id}`));
      },
      quit() {
        running.child.stdin!.end();
        return running.ended;
      },
    };
  }

  /** Saves what Codex saves when a person approves the hooks. */
  async trustHooks() {
    const server = await this.serve();
    const { data } = await server.call('hooks/list', { cwds: [this.laptop.repository] });
    const value = Object.fromEntries(data[0].hooks.map(({ key, currentHash }) => [key, { trusted_hash: currentHash }]));
    await server.call('config/value/write', { keyPath: 'hooks.state', value, mergeStrategy: 'upsert' });
    await server.quit();
  }

  get config() {
    return readFileSync(this.configPath, 'utf8');
  }

  private launch(args: string[], modelUrl?: string) {
    const model = modelUrl ? ['-c', `model_providers.scripted.base_url="${modelUrl}/v1"`] : [];
    return this.laptop.launch([this.program, args[0], ...model, ...args.slice(1)], {
      CARRYOVER_HOME: undefined,
      SCRIPTED_KEY: 'made-up',
    });
  }
}
