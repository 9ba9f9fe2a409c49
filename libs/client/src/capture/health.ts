// Tells the server how capture is doing here: counts and times, and nothing of any session.
import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { HarnessHealth, ReportCaptureHealth } from '#libs/contract';
import { ApiClient } from '../api.js';
import { VERSION } from '../version.js';
import { accountOf } from './account.js';
import { backlogOf, listWaiting } from './backlog.js';
import { fingerprint } from './fingerprint.js';
import { cachedRules } from './rules.js';
import type { Spool } from './spool.js';
import { readStatus, type Status, updateStatus, waitLeftMs } from './status.js';

const TIMEOUT_MS = 1000;
/** Deliveries and a growing backlog are told this often at most, and a report that failed is tried again no sooner. */
const INTERVAL_MS = 60_000;

function byHarness(spool: Spool, { harnesses = {} }: Status): HarnessHealth[] {
  const waiting = listWaiting(spool, { inbox: false });
  const names = new Set([...Object.keys(harnesses), ...waiting.map(({ harness }) => harness)]);
  return [...names].sort().map((harness) => {
    const { lastDeliveryAt = null, dropped = 0, lastDropAt = null } = harnesses[harness] ?? {};
    const { events, oldestAt } = backlogOf(waiting.filter((batch) => batch.harness === harness));
    return {
      harness,
      last_delivery_at: lastDeliveryAt,
      waiting_events: events,
      oldest_waiting_at: oldestAt,
      dropped,
      last_drop_at: lastDropAt,
    };
  });
}

/** What is worth a report at once when it changes. */
function gistOf({ client_version: version, trouble, harnesses }: ReportCaptureHealth): unknown {
  return [version, trouble, harnesses.map((each) => [each.harness, each.oldest_waiting_at, each.dropped])];
}

/** For the holder of the lock. A report is a courtesy, so its failure is no trouble. */
export async function reportHealth(spool: Spool): Promise<void> {
  const status = readStatus(spool);
  const { trouble, reported, machineId = randomUUID() } = status;
  if (status.isTemporary || trouble?.kind === 'sign_in' || waitLeftMs(trouble) > 0) return;
  const isRecent = Math.abs(Date.now() - (reported?.at ?? 0)) < INTERVAL_MS;
  const report = {
    id: machineId,
    name: hostname() || 'unnamed',
    client_version: VERSION,
    trouble: trouble?.kind ?? null,
    harnesses: byHarness(spool, status),
  };
  if (report.harnesses.length === 0) return;
  try {
    const api = ApiClient.signedIn(spool.env, { timeoutMs: TIMEOUT_MS }).inWorkspace(undefined);
    const account = accountOf(api.signIn);
    // Until the rules are known, what waits may be of a repository that is to send nothing.
    if (!cachedRules(spool, account)) return;
    const markOf = (value: unknown): string => fingerprint(JSON.stringify([account.keyId, value]));
    const marks = { whole: markOf(report), gist: markOf(gistOf(report)) };
    if (marks.whole === reported?.whole || (isRecent && marks.gist === reported?.gist)) return;
    updateStatus(spool, { machineId, reported: { at: Date.now(), gist: marks.gist } });
    await api.post('/v1/capture_health', report);
    updateStatus(spool, { reported: { at: Date.now(), ...marks } });
  } catch {
    // The next uploader tries again.
  }
}
