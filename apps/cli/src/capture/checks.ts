import {
  ApiClient,
  ApiError,
  DEFAULT_URL,
  messageOf,
  readBacklog,
  readSignIn,
  readStatus,
  requireSignIn,
  Spool,
} from '#libs/client';
import { plural, type Me } from '#libs/contract';
import { type Connector, CONNECTORS } from '#libs/harnesses';
import { workspaceByRemote } from './routing.js';
import { describeRecording, getCaptureStatus } from './status.js';
import { probeHook, thisMachine } from './installation.js';
import { age, localTime, secondsSince } from '../format.js';
import { describeBacklog, HELD_BACK } from './wording.js';

const TIMEOUT_MS = 5000;
/** An uploader needs moments. What has waited longer than this is stuck. */
const STUCK_AFTER_SECONDS = 60;

interface Finding {
  status: 'ok' | 'warning' | 'failed';
  detail: string;
  /** Figures, for `--json`. */
  [fact: string]: unknown;
}

export type Check = Finding & { name: string };

function serverAddress(): string {
  try {
    return readSignIn()?.url ?? (process.env.CARRYOVER_URL || DEFAULT_URL);
  } catch {
    return DEFAULT_URL; // The sign-in's own check says what is wrong with it.
  }
}

async function checkServer(): Promise<Finding> {
  const url = serverAddress();
  try {
    await new ApiClient({ url, key: '' }, { timeoutMs: TIMEOUT_MS }).get('/readyz');
    return { status: 'ok', detail: `${url} is ready.`, url };
  } catch (error) {
    const detail =
      error instanceof ApiError && error.status === 503 ? `${url} is not ready. See its log.` : messageOf(error);
    return { status: 'failed', detail, url };
  }
}

function judgeSignIn({ member, tenant, workspaces, workspace_id, expires_at, permissions }: Me): Finding {
  const workspace = workspaces.find(({ id }) => id === workspace_id);
  const source = process.env.CARRYOVER_API_KEY ? ', by CARRYOVER_API_KEY' : '';
  const until = expires_at ? `, until ${localTime(expires_at)}` : '';
  const who = `${member.email}, ${member.role} of ${tenant.slug}${source}${until}.`;
  if (!workspace) return { status: 'failed', detail: `${who} You are in no workspace. An admin can add you.` };
  if (permissions.includes('session.use'))
    return { status: 'ok', detail: `${who} Sessions go to the workspace ${workspace.name}.`, expires_at };
  const cause = member.role === 'viewer' ? "A viewer's sessions are" : 'Without the scope session.use, sessions are';
  return { status: 'warning', detail: `${who} ${cause} not recorded.`, expires_at };
}

async function checkSignIn(): Promise<Finding> {
  const api = new ApiClient(requireSignIn(), { timeoutMs: TIMEOUT_MS });
  try {
    const workspace = api.signIn.workspace ?? (await workspaceByRemote());
    return judgeSignIn(await api.inWorkspace(workspace).get<Me>('/v1/me'));
  } catch (error) {
    if (error instanceof ApiError && error.status < 500) throw error;
    return { status: 'warning', detail: 'There is a sign-in, but no server to check it with.' };
  }
}

async function checkCapture(spool: Spool): Promise<Finding> {
  const status = await getCaptureStatus(spool);
  const { recorded, paused, allowed } = status;
  return { status: recorded ? 'ok' : 'warning', detail: describeRecording(status), paused, allowed };
}

/** Nothing is said of a harness that is not on this machine. */
async function checkHooks(connector: Connector): Promise<Finding | undefined> {
  const { hookCommand, problems } = connector.inspect(thisMachine());
  const connect = `\`carryover connect ${connector.harness}\``;
  if (hookCommand === undefined) {
    if (!connector.isInstalled(thisMachine())) return undefined;
    return { status: 'warning', detail: `Not connected. Run ${connect}.`, connected: false };
  }
  const faults = [await probeHook(hookCommand), ...problems].filter((fault) => fault !== undefined);
  if (faults.length > 0) return { status: 'failed', detail: `${faults.join(' ')} See ${connect}.`, connected: true };
  const objections = (await connector.examine?.(thisMachine())) ?? [];
  if (objections.length > 0) return { status: 'failed', detail: objections.join(' '), connected: true };
  return { status: 'ok', detail: 'It is connected, and its hook passed a test event.', connected: true };
}

async function checkHarnesses(): Promise<Check[]> {
  const checks = await Promise.all(CONNECTORS.map((each) => check(each.harness, () => checkHooks(each))));
  const none: Check = { name: 'agents', status: 'warning', detail: 'No coding agent was found on this machine.' };
  return checks.flat().length > 0 ? checks.flat() : [none];
}

function checkSpool(spool: Spool): Finding {
  const backlog = readBacklog(spool);
  const waited = backlog.oldestAt === null ? null : secondsSince(backlog.oldestAt);
  const facts = {
    sessions: backlog.sessions,
    events: backlog.events,
    oldest_at: backlog.oldestAt,
    age_seconds: waited,
  };
  const { trouble } = readStatus(spool);
  const detail = describeBacklog(backlog);
  if (waited === null || (waited < STUCK_AFTER_SECONDS && !trouble)) return { status: 'ok', detail, ...facts };
  const neverTried = readBacklog(spool, { inbox: false }).sessions === 0;
  const cause = trouble ? `The last try failed: ${trouble.message}` : neverTried ? '' : HELD_BACK;
  return {
    status: 'failed',
    detail: `${detail} ${cause} \`carryover flush\` tries again.`.replace('  ', ' '),
    ...facts,
  };
}

function checkDelivery(spool: Spool): Finding {
  const { lastDeliveryAt: at = null } = readStatus(spool);
  return {
    status: 'ok',
    detail: at ? `The last was ${age(at)}.` : 'Nothing has been sent from here yet.',
    last_at: at,
  };
}

function checkDrops(spool: Spool): Finding {
  const { dropped } = readStatus(spool);
  if (!dropped) return { status: 'ok', detail: 'Nothing has been dropped.', count: 0 };
  const detail = `${plural(dropped.count, 'record')}, the last ${age(dropped.lastAt)}: ${dropped.lastCause}. See ${spool.logPath}.`;
  return { status: 'warning', detail, count: dropped.count };
}

async function check(name: string, find: () => Finding | Promise<Finding | undefined>): Promise<Check[]> {
  try {
    const finding = await find();
    return finding ? [{ name, ...finding }] : [];
  } catch (error) {
    return [{ name, status: 'failed', detail: messageOf(error) }];
  }
}

export async function runChecks(): Promise<Check[]> {
  const spool = new Spool();
  const checks = await Promise.all([
    check('server', checkServer),
    check('sign-in', checkSignIn),
    checkHarnesses(),
    check('capture', () => checkCapture(spool)),
    check('spool', () => checkSpool(spool)),
    check('delivery', () => checkDelivery(spool)),
    check('dropped', () => checkDrops(spool)),
  ]);
  return checks.flat();
}
