import { Injectable } from '@nestjs/common';
import { LIMITS, type LinkFailure, type WebSettings } from '#libs/contract';
import { Egress, OversizeError, sha256 } from '#libs/platform';
import { Ledger, type Base } from '#libs/sync-engine';
import type { Files, LinkRun } from '../link-run.js';
import { failureOf, LinkError } from '../link.js';
import { parseDocuments, placeDocuments } from './documents.js';
import { textOf } from './text.js';

const AT_ONCE = 8;

interface State {
  base: Base[];
  /** The headers that ask for a document only if it has changed, by its `keyOf`. */
  conditions: Record<string, Record<string, string>>;
}

/** What one URL said of its document says nothing of another's. A hash, since a URL may be signed. */
const keyOf = (path: string, url = ''): string => sha256(`${path} ${url}`);

/** Read-only: the documents are the planner's local side, and no step that would change them is taken. */
@Injectable()
export class WebSync {
  constructor(private readonly egress: Egress) {}

  async sync(run: LinkRun, settings: WebSettings): Promise<void> {
    const documents = placeDocuments(
      settings.urls ? parseDocuments(await run.secret(settings.urls)) : (settings.documents ?? []),
      settings.folder,
    );
    if (!documents) throw new LinkError('bad_name');
    const { base = [], conditions = {} } = await run.loadState<State>();
    // A memory that someone has deleted is fetched again.
    const { remote } = await run.readStore();
    const living = new Set(remote.flatMap(({ id, path }) => [id, path]));
    const ledger = new Ledger(base.filter(({ id, path }) => living.has(id ?? path)));
    const known = new Map(ledger.base.map(({ path, sha }) => [path, sha]));

    const files: Files = new Map();
    const next: State['conditions'] = {};
    const fetchOne = async (path: string, url: string): Promise<void> => {
      const [sha, key] = [known.get(path), keyOf(path, url)];
      const answer = await this.get(url, (sha && conditions[key]) || {}, run.signal);
      const content = sha && answer.status === 304 ? undefined : await run.masked(await textOf(demandSuccess(answer)));
      files.set(path, content === undefined ? { path, sha: sha ?? '' } : { path, sha: sha256(content), content });
      next[key] = content === undefined ? (conditions[key] ?? {}) : conditionsOf(answer);
    };
    const waiting = documents.entries();
    const work = async (): Promise<void> => {
      for (const [path, url] of waiting)
        await fetchOne(path, url).catch((error: unknown) => run.skipped.set(path, reasonOf(error)));
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));

    const [failure] = files.size === 0 ? run.skipped.values() : [];
    const stateSoFar = (): State => ({ base: ledger.base, conditions: {} });
    await rebaseEdits(run, ledger, files, stateSoFar);
    await run.takeIn(ledger, files, stateSoFar);
    for (const path of run.skipped.keys()) delete next[keyOf(path, documents.get(path))];
    await run.saveState({ base: ledger.base, conditions: next } satisfies State);
    if (failure) throw new LinkError(failure);
  }

  private async get(start: string, headers: Record<string, string>, signal: AbortSignal): Promise<Response> {
    const accept = 'text/markdown, text/plain;q=0.9, */*;q=0.8';
    let url: URL | null = new URL(start);
    for (let redirects = 0; redirects <= LIMITS.linkRedirects; redirects++) {
      if (!url || !/^https?:$/.test(url.protocol)) throw new LinkError('url_unsupported');
      const answer = await this.egress.fetch(url, { headers: { accept, ...headers }, redirect: 'manual', signal });
      const location = answer.headers.get('location');
      if (!location || answer.status < 300 || answer.status >= 400) return answer;
      url = URL.parse(location, url.href);
    }
    throw new LinkError('too_many_redirects');
  }
}

/**
 * Where a document has changed and a member has edited its memory, the document is saved as it is, and the edit is then
 * merged into it. So the base of the next merge is always a version that has exactly the text last fetched.
 */
async function rebaseEdits(run: LinkRun, ledger: Ledger, files: Files, stateNow: () => State): Promise<void> {
  const tree = await run.readStore();
  for (const step of run.plan(ledger, files, tree)) {
    const memory = tree.remote.find(({ id }) => id === step.base?.id);
    if (step.type !== 'put' || !step.base?.versionId || !memory || memory.versionId === step.base.versionId) continue;
    const [edited, fetched] = [(await run.latestOf([memory.id])).get(memory.id), files.get(step.local.path)?.content];
    if (typeof edited?.content !== 'string' || fetched === undefined) continue;
    const target = { op: 'put', memory_id: memory.id, path: step.local.path } as const;
    const batch = [
      { ...target, content: fetched, base_version_id: edited.id },
      { ...target, content: edited.content, base_version_id: step.base.versionId },
    ];
    await run.write(batch, ([saved]) => {
      if (saved) ledger.answered(step, saved);
      return stateNow();
    });
  }
}

function demandSuccess(answer: Response): Response {
  if (answer.status === 200) return answer;
  if ([401, 403].includes(answer.status)) throw new LinkError('credentials_refused');
  throw new LinkError([404, 410].includes(answer.status) ? 'not_found' : 'unreachable');
}

function conditionsOf({ headers }: Response): Record<string, string> {
  const [etag, modified] = [headers.get('etag'), headers.get('last-modified')];
  if (etag) return { 'if-none-match': etag };
  return modified ? { 'if-modified-since': modified } : {};
}

function reasonOf(error: unknown): LinkFailure {
  if (error instanceof OversizeError) return 'too_large';
  return failureOf(error) ?? ((error as Error).name === 'TimeoutError' ? 'timed_out' : 'unreachable');
}
