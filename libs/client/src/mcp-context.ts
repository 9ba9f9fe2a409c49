import { sep } from 'node:path';
import type { McpContext } from '#libs/contract';
import { listLive } from './capture/live.js';
import { findCaller, isSameProcess } from './capture/processes.js';
import { Spool } from './capture/spool.js';
import { locate, realPath } from './git.js';
import type { Env } from './home.js';

/** Where, and in which session, the harness that started this process works. Ask for each call: both can change. */
export async function mcpContext(env: Env = process.env, cwd: string = process.cwd()): Promise<McpContext> {
  const location = await locate(cwd);
  const top = location.git?.root ?? location.cwd;
  const caller = findCaller();
  // The variable is set once, when the harness starts its MCP servers, so it is stale after `/clear`.
  const startedIn = env.CLAUDE_CODE_SESSION_ID;
  const running = listLive(new Spool(env))
    .filter((live) => isSameProcess(live.process, caller) && (realPath(live.cwd) + sep).startsWith(top + sep))
    .sort((a, b) => b.notedAt - a.notedAt);
  const session = running.find(({ externalId }) => externalId === startedIn) ?? running[0];
  if (session) return { ...location, harness: session.harness, external_id: session.externalId };
  return startedIn ? { ...location, harness: 'claude-code', external_id: startedIn } : location;
}
