import { stat } from 'node:fs/promises';
import type { Command } from 'commander';
import { ApiClient } from '#libs/client';
import { LIMITS, route, type Claim, type Handoff, type Session } from '#libs/contract';
import { readInput } from '../input.js';
import { getByPrefix } from '../lookup.js';
import { locateHere } from '../memory/place.js';
import { print, printJson, report, type JsonOption } from '../output.js';
import { projectNamed, projectNames } from '../projects.js';
import { take } from '../take.js';
import { describeBriefly, describeList, describeWhole } from './describe.js';

const OWNED = { scope: 'owned' };

interface ListOptions extends JsonOption {
  state?: string;
  inbox?: boolean;
  sent?: boolean;
  project?: string;
  limit: number;
}

interface Address extends JsonOption {
  to?: string;
  harness?: string;
}

interface CreateOptions extends Address {
  next?: string[];
  question?: string[];
  file?: string[];
  from?: string;
  project?: string;
  encoding: string;
}

export async function list({ state, inbox, sent, project, limit, json }: ListOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const query = {
    state,
    ...(inbox && { box: 'inbox', state: state ?? 'open' }),
    ...(sent && { box: 'sent' }),
    project_id: project && (await projectNamed(api, project)).id,
    limit: Math.min(limit, 100),
  };
  const data = await take(api.list<Handoff>('/v1/handoffs', query), limit);
  if (json) printJson({ data });
  else print(describeList(data, await projectNames(api, data), Boolean(state || inbox || sent || project)));
}

export async function show(prefix: string, options: JsonOption): Promise<void> {
  report(options, await getByPrefix<Handoff>(ApiClient.signedIn(), 'handoff', prefix), describeWhole);
}

async function readSummary(encoding: string): Promise<string> {
  const text = await readInput('-', { encoding, limit: `${LIMITS.handoffSummary} characters for a summary` });
  return text.replaceAll('\r\n', '\n').trim();
}

async function namesFile(text: string): Promise<boolean> {
  if (/^\S+\.(?:md|markdown|txt)$/i.test(text)) return true;
  return (await stat(text).catch(() => undefined))?.isFile() ?? false;
}

/** Where a new handoff waits. */
async function placeOf(api: ApiClient, { from, project }: CreateOptions): Promise<object> {
  if (project !== undefined) return { project_id: (await projectNamed(api, project)).id };
  if (from === undefined) return locateHere('--project or --from');
  return { from_session_id: (await getByPrefix<Session>(api, 'session', from, { query: OWNED, typedAs: 'from' })).id };
}

export async function create(summary: string, options: CreateOptions, command: Command): Promise<void> {
  // Not read on a guess: a word that happens to name a file would send that file to the team.
  if (summary !== '-' && (await namesFile(summary)))
    command.error(
      `error: "${summary}" is a file's name, not a summary. To send its text: carryover handoff create - < FILE`,
    );
  const api = ApiClient.signedIn();
  const place = await placeOf(api, options);
  const handoff = await api.post<Handoff>('/v1/handoffs', {
    summary: summary === '-' ? await readSummary(options.encoding) : summary,
    next_steps: options.next,
    open_questions: options.question,
    files_touched: options.file,
    to_user: options.to,
    to_harness: options.harness,
    ...place,
  });
  report(options, handoff, describeBriefly);
}

export async function accept(prefix: string, options: JsonOption & { session: string }): Promise<void> {
  const api = ApiClient.signedIn();
  const { id } = await getByPrefix<Handoff>(api, 'handoff', prefix);
  const session = await getByPrefix<Session>(api, 'session', options.session, { query: OWNED });
  const claim = await api.post<Claim>(route`/v1/handoffs/${id}/accept`, { session_id: session.id });
  report(options, claim, ({ claimed, handoff }) =>
    claimed ? describeWhole(handoff) : `That session cannot have it: ${describeBriefly(handoff)}`,
  );
  if (!claim.claimed) process.exitCode = 1;
}

async function change(prefix: string, action: string, body: object, options: JsonOption): Promise<void> {
  const api = ApiClient.signedIn();
  const { id } = await getByPrefix<Handoff>(api, 'handoff', prefix);
  report(options, await api.post<Handoff>(route`/v1/handoffs/${id}/${action}`, body), describeBriefly);
}

export function pass(prefix: string, options: Address & { anyone?: boolean }, command: Command): Promise<void> {
  if (options.to === undefined && !options.anyone) command.error('error: give --to EMAIL or --anyone');
  return change(prefix, 'pass', { to_user: options.to ?? null, to_harness: options.harness }, options);
}

export function decline(prefix: string, options: JsonOption & { reason?: string }): Promise<void> {
  return change(prefix, 'decline', { reason: options.reason }, options);
}

export function cancel(prefix: string, options: JsonOption): Promise<void> {
  return change(prefix, 'cancel', {}, options);
}
