import { sep } from 'node:path';
import type { McpContext } from '#libs/contract';
import { ApiClient } from './api.js';
import { continuing } from './capture/account.js';
import { listLive } from './capture/live.js';
import { findCaller, isSameProcess } from './capture/processes.js';
import { fetchRules, landingOf, remoteOf, whyLeftOut } from './capture/rules.js';
import { nameOf, Spool } from './capture/spool.js';
import { isPinned, readVerdict } from './capture/verdict.js';
import { locate, realPath } from './git.js';
import type { Env } from './home.js';

export interface McpCaller {
  /** Undefined where the capture rules keep the folder from the server. */
  context?: McpContext;
  /** Why they do. */
  leftOut?: string;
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
  const spool = new Spool(env);
  const running = listLive(spool)
    .filter((live) => isSameProcess(live.process, caller) && (realPath(live.cwd) + sep).startsWith(top + sep))
    .sort((a, b) => b.notedAt - a.notedAt);
  const session = running.find(({ externalId }) => externalId === startedIn) ?? running[0];
  const externalId = session?.externalId ?? startedIn;
  const harness = session?.harness ?? 'claude-code';
  const context: McpContext = externalId ? { ...location, harness, external_id: externalId } : location;

  const account = continuing(signedIn.signIn, session?.account);
  const remote = remoteOf(location);
  const verdict = session && readVerdict(spool, nameOf(session));
  if (isPinned(verdict, account, remote)) return { api: signedIn.inWorkspace(verdict?.pinned?.workspaceId), context };

  const rules = await fetchRules(spool, signedIn);
  const landing = landingOf(rules, account.workspace, remote);
  const api = signedIn.inWorkspace(account.workspace ?? landing?.workspace.workspace_id);
  if (verdict?.leftOut) return { api, leftOut: verdict.leftOut };
  if (landing?.allowed || !rules.workspaces) return { api, context };
  return { api, leftOut: landing ? whyLeftOut(landing, remote) : 'the chosen workspace takes no new sessions' };
}
