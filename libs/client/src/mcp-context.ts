import { sep } from 'node:path';
import type { McpContext } from '#libs/contract';
import { ApiClient } from './api.js';
import { continuing } from './capture/account.js';
import { listLive } from './capture/live.js';
import { findCaller, isSameProcess } from './capture/processes.js';
import { Spool } from './capture/spool.js';
import { locate, realPath } from './git.js';
import type { Env } from './home.js';

export interface McpCaller {
  context: McpContext;
  /** In the session's workspace. */
  api: ApiClient;
}

/** Where, and in which session, the harness that started this process works. Ask for each call: both can change. */
export async function mcpCaller(env: Env = process.env, cwd: string = process.cwd()): Promise<McpCaller> {
  const signedIn = ApiClient.signedIn(env);
  const location = await locate(cwd);
  const top = location.git?.root ?? location.cwd;
  const caller = findCaller();
  // The variable is set once, when the harness starts its MCP servers, so it is stale after `/clear`.
  const startedIn = env.CLAUDE_CODE_SESSION_ID;
  const running = listLive(new Spool(env))
    .filter((live) => isSameProcess(live.process, caller) && (realPath(live.cwd) + sep).startsWith(top + sep))
    .sort((a, b) => b.notedAt - a.notedAt);
  const session = running.find(({ externalId }) => externalId === startedIn) ?? running[0];
  const api = signedIn.inWorkspace(continuing(signedIn.signIn, session?.account).workspace);
  if (session) return { api, context: { ...location, harness: session.harness, external_id: session.externalId } };
  return { api, context: startedIn ? { ...location, harness: 'claude-code', external_id: startedIn } : location };
}
