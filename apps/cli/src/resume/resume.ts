// `carryover resume`: goes on with a session in any harness, or in `chat`.
import { flush, Spool, type ApiClient } from '#libs/client';
import { route, shortId, type Harness, type Session, type SessionHistory } from '#libs/contract';
import { CONNECTORS, findRecorder, isOnPath, quote, RESUMERS, type Argv, type Resumer } from '#libs/harnesses';
import { thisMachine } from '../capture/installation.js';
import { apiFor, getFolder } from '../chat/place.js';
import { demandConversation, folderFor } from '../chat/resume.js';
import { report, warn, type JsonOption } from '../output.js';
import { ownMemberId } from '../sessions/lookup.js';
import { choose } from './choose.js';
import { describeDifferences } from './differences.js';
import { launch } from './launch.js';

export interface ResumeOptions extends JsonOption {
  in?: Harness | 'hosted';
  cwd?: string;
  budget?: number;
  print?: boolean;
}

interface Source {
  session: Session;
  isOwn: boolean;
  history: SessionHistory;
  cwd: string;
}

/** How to go on. This is what `--json` prints. */
interface Plan {
  harness: Harness | 'hosted';
  /** The harness's id for the session that goes on. */
  external_id: string | null;
  cwd: string;
  /** The transcript that was written, if one was. */
  path: string | null;
  argv: Argv;
  warnings: string[];
}

function getResumer(harness: string): Resumer {
  const resumer = RESUMERS.find((candidate) => candidate.harness === harness);
  if (resumer) return resumer;
  const choices = RESUMERS.map((other) => other.harness).join(', ');
  throw new Error(`Carryover cannot start ${harness} on a session. Add --in with one of ${choices} or hosted.`);
}

function describeCopy({ cut, ancestor_missing: isPartial }: SessionHistory): string[] {
  return [
    cut && 'Its earlier part did not fit, and the baton stands in its place. --budget takes more.',
    isPartial && 'It goes on from a session that is gone, or is not shared with you. That part is left out.',
  ].filter((note) => note !== false);
}

function describeConnection(harness: Harness): string[] {
  const connector = CONNECTORS.find((candidate) => candidate.harness === harness);
  if (!connector || connector.inspect(thisMachine()).hookCommand !== undefined) return [];
  return [`${connector.title} is not connected, so it is not recorded. Run \`carryover connect ${harness}\`.`];
}

/** Two processes must not write one transcript, and a hosted session has more than its old transcript does. */
const mayReopen = ({ session, isOwn }: Source, harness: Harness): boolean =>
  isOwn && session.harness === harness && session.kind === 'attached' && !session.active;

async function planIn(resumer: Resumer, source: Source): Promise<Plan> {
  const { harness } = resumer;
  const { session, history, cwd } = source;
  const warnings = describeConnection(harness);
  const own = mayReopen(source, harness) && (await resumer.reopen(thisMachine(), session.external_id, cwd));
  if (own) return { harness, external_id: session.external_id, cwd, path: null, argv: own, warnings };

  const written = await resumer.write(thisMachine(), {
    cwd,
    title: session.title ?? 'Untitled',
    source: { sessionId: session.id, seq: history.through_seq },
    messages: history.messages,
  });
  if (session.active) warnings.unshift(`It is still open in ${session.harness}, and goes on there apart from this.`);
  warnings.unshift(...describeCopy(history));
  return { harness, external_id: written.externalId, cwd, path: written.path ?? null, argv: written.argv, warnings };
}

function planInChat({ session, cwd }: Source): Plan {
  const argv: Argv = ['carryover', 'chat', '--resume', session.id, '--cwd', cwd];
  return { harness: 'hosted', external_id: null, cwd, path: null, argv, warnings: [] };
}

/** So that the turn that has only just ended on this machine is in the history. */
async function sendSpool(): Promise<void> {
  const { trouble } = await flush(new Spool(), findRecorder);
  if (trouble && trouble.kind !== 'server') warn(`Some of this machine's sessions are not sent: ${trouble.message}`);
}

async function findSource(api: ApiClient, query: string | undefined, options: ResumeOptions): Promise<Source> {
  const session = await choose(api, query);
  demandConversation(session);
  const isOwn = session.owner.id === (await ownMemberId(api));
  const cwd = folderFor(session, isOwn, { folder: getFolder(options.cwd), isChosen: options.cwd !== undefined });
  const history = await api.get<SessionHistory>(route`/v1/sessions/${session.id}/history`, {
    max_bytes: options.budget,
  });
  return { session, isOwn, history, cwd };
}

export async function resume(query: string | undefined, options: ResumeOptions): Promise<void> {
  const api = await apiFor(getFolder(options.cwd));
  await sendSpool();
  const source = await findSource(api, query, options);
  const { session, history, cwd } = source;
  const target = options.in ?? (session.kind === 'hosted' ? 'hosted' : session.harness);
  const resumer = target === 'hosted' ? undefined : getResumer(target);
  const onlyPrints = options.print ?? options.json ?? false;
  if (resumer && !onlyPrints && !isOnPath(thisMachine(), resumer.program))
    throw new Error(`There is no program "${resumer.program}" on the PATH. Install it, or name another with --in.`);

  const differences = await describeDifferences(api, session, history.git, cwd);
  const plan = resumer ? await planIn(resumer, source) : planInChat(source);
  plan.warnings.unshift(...differences);
  if (!options.json) plan.warnings.forEach((warning) => warn(`Note: ${warning}`));
  if (onlyPrints) return report(options, plan, () => `cd ${quote(cwd)} && ${plan.argv.map(quote).join(' ')}`);

  if (!resumer) return (await import('../chat/chat.js')).chat({ resume: session.id, cwd });
  warn(`Resuming ${shortId(session.id)} in ${plan.harness}, in ${cwd}.`);
  process.exitCode = await launch(plan.argv, cwd);
}
