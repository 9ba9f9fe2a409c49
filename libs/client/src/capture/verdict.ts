// What the capture rules say of one session. Until the server has pinned its revision, it can only get stricter.
import { withoutToolOutput } from '#libs/redaction';
import { readJson, writePrivate } from '../files.js';
import { type Account, ownerOf } from './account.js';
import { forgetCursor } from './cursor.js';
import type { Outbox } from './outbox.js';
import { landingOf, type Rulebook, whyLeftOut } from './rules.js';
import type { Spool } from './spool.js';

export interface Verdict {
  /** Why the session is not recorded. That is final. */
  leftOut?: string;
  toolOutput: boolean;
  /** Of each repository that it has started or resumed in. */
  remotes: (string | null)[];
  /** The server has the session, so later rules have no say. */
  pinned?: { owner: string; workspaceId: string };
}

const pathOf = (spool: Spool, name: string): string => spool.path('verdicts', `${name}.json`);

export function readVerdict(spool: Spool, name: string): Verdict | undefined {
  const verdict = readJson<Verdict>(pathOf(spool, name));
  return Array.isArray(verdict?.remotes) ? verdict : undefined;
}

function save(spool: Spool, name: string, verdict: Verdict): Verdict {
  writePrivate(pathOf(spool, name), JSON.stringify(verdict));
  return verdict;
}

export function isPinned(verdict: Verdict | undefined, account: Account, remote?: string | null): boolean {
  return verdict?.pinned?.owner === ownerOf(account) && (remote === undefined || verdict.remotes.includes(remote));
}

export function pin(spool: Spool, name: string, account: Account, workspaceId: string): void {
  const verdict = readVerdict(spool, name);
  if (verdict && !verdict.leftOut) save(spool, name, { ...verdict, pinned: { owner: ownerOf(account), workspaceId } });
}

export function leaveOut(spool: Spool, name: string, reason: string): Verdict {
  const verdict = save(spool, name, { leftOut: reason, toolOutput: false, remotes: [] });
  forgetCursor(spool, name);
  spool.log(`${name} is not recorded: ${reason}.`);
  return verdict;
}

export interface Case {
  name: string;
  account: Account;
  /** Undefined to judge only where it has been so far. */
  remote?: string | null;
}

/** With no rules known, the session is recorded for now. */
export function judge(spool: Spool, { name, account, remote }: Case, rules: Rulebook | undefined): Verdict {
  const earlier = readVerdict(spool, name);
  if (earlier && (earlier.leftOut || isPinned(earlier, account, remote))) return earlier;
  const remotes = [...new Set([...(earlier?.remotes ?? []), ...(remote === undefined ? [] : [remote])])];
  let toolOutput = earlier?.toolOutput ?? true;
  for (const each of remotes) {
    const landing = landingOf(rules, account.workspace, each);
    if (landing?.allowed === false) return leaveOut(spool, name, whyLeftOut(landing, each));
    toolOutput &&= landing?.workspace.capture.tool_output ?? true;
  }
  return save(spool, name, { toolOutput, remotes });
}

/** Takes out of the outbox what was spooled before the verdict was known. For the holder of the lock. */
export function enforce(spool: Spool, outbox: Outbox): void {
  const verdict = readVerdict(spool, outbox.name);
  if (verdict?.leftOut) {
    outbox.clear();
    forgetCursor(spool, outbox.name);
  } else if (verdict?.toolOutput === false) {
    for (const file of outbox.files()) {
      const batch = outbox.read(file);
      const events = batch?.events.map(withoutToolOutput) ?? [];
      if (batch && JSON.stringify(events) !== JSON.stringify(batch.events)) outbox.write(file, { ...batch, events });
    }
  }
}
