import { sep } from 'node:path';
import type { Location, McpContext } from '#libs/contract';
import { ApiClient } from './api.js';
import { continuing } from './capture/account.js';
import { findLive, listLive, type LiveSession } from './capture/live.js';
import { findCaller, isSameProcess } from './capture/processes.js';
import { fetchRules, landingOf, remoteOf, whyLeftOut } from './capture/rules.js';
import { nameOf, type SessionRef, Spool } from './capture/spool.js';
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

/** The session that the process which started this one runs in the checkout. */
function callersSession(spool: Spool, location: Location, startedIn: string | undefined): LiveSession | undefined {
  const top = location.git?.root ?? location.cwd;
  const caller = findCaller();
  const running = listLive(spool)
    .filter((live) => isSameProcess(live.process, caller) && (realPath(live.cwd) + sep).startsWith(top + sep))
    .sort((a, b) => b.notedAt - a.notedAt);
  return running.find(({ externalId }) => externalId === startedIn) ?? running[0];
}

/**
 * Where, and in which session, the harness that started this process works. Ask for each call: both can change.
 * `meta` is the call's `_meta`, in which Codex names the session. One Codex process may run many, in many folders.
 */
export async function mcpCaller(meta: Record<string, unknown> = {}, env: Env = process.env): Promise<McpCaller> {
  const signedIn = ApiClient.signedIn(env);
  const spool = new Spool(env);
  const isCodex = 'x-codex-turn-metadata' in meta && typeof meta.sessionId === 'string';
  const named: SessionRef | undefined = isCodex ? { harness: 'codex', externalId: String(meta.sessionId) } : undefined;
  const namedSession = named && findLive(spool, named);
  const location = await locate(namedSession?.cwd ?? process.cwd());
  // The variable is set once, when the harness starts its MCP servers, so it is stale after `/clear`.
  const startedIn = env.CLAUDE_CODE_SESSION_ID;
  const session = named ? namedSession : callersSession(spool, location, startedIn);
  const { harness, externalId } = session ?? named ?? { harness: 'claude-code', externalId: startedIn };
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
