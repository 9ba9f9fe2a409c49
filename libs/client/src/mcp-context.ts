import type { McpContext } from '#libs/contract';
import { locate } from './git.js';
import type { Env } from './home.js';

/** Where, and in which session, the harness that started this process works. Ask for each call: both can change. */
export async function mcpContext(env: Env = process.env, cwd: string = process.cwd()): Promise<McpContext> {
  const id = env.CLAUDE_CODE_SESSION_ID;
  return { ...(await locate(cwd)), ...(id && { harness: 'claude-code', external_id: id }) };
}
