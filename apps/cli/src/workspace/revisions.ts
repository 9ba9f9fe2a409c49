// Finding revisions, listing them, and going back to one.
import { ApiError } from '#libs/client';
import { ID_PREFIXES, route, shortId, type Revision } from '#libs/contract';
import { describeChange, diffDescriptors, type Change } from '#libs/descriptor';
import { NotFoundError } from '../failures.js';
import { localTime } from '../format.js';
import { report, reportList, table, type JsonOption } from '../output.js';
import { take } from '../take.js';
import { previewRetention, warnOfRetention } from './retention.js';
import { getTarget, type Target } from './target.js';

const KIND = `${ID_PREFIXES.revision}_`;

export const startsAs = (id: string, typed: string): boolean => id.startsWith(typed) || id.startsWith(KIND + typed);

export const getActive = ({ api, path }: Target): Promise<Revision> => api.get(`${path}/revisions/active`);

/** From the active one back. */
const listRevisions = ({ api, path }: Target, limit = Infinity): Promise<Revision[]> =>
  take(api.list<Revision>(`${path}/revisions`, { limit: Math.min(limit, 100) }), limit);

/** By the start of its id, or as `active`. */
export async function getRevision(target: Target, typed: string): Promise<Revision> {
  if (typed === 'active') return getActive(target);
  const matches = (await listRevisions(target)).filter(({ id }) => startsAs(id, typed));
  const [match] = matches;
  if (!match)
    throw new NotFoundError(`No revision of ${target.name} starts with "${typed}". See \`carryover workspace log\`.`);
  if (matches.length === 1) return match;
  throw new Error(`Several revisions start with "${typed}": ${matches.map(({ id }) => shortId(id)).join(', ')}.`);
}

/** Words the guard's refusal. Any other error is thrown as it is. */
export function explainGuard(error: unknown, expected: string): never {
  if (!(error instanceof ApiError && error.code === 'workspace_revision_changed')) throw error;
  const message = `The active revision is not ${expected}, so nothing was changed. See \`carryover workspace log\`.`;
  throw new ApiError(error.status, error.code, message);
}

export const describeChanges = (changes: Change[]): string => changes.map(describeChange).join('\n');

/** What `apply` and `rollback` print. */
export async function reportActivation(
  target: Target,
  before: Revision,
  revision: Revision,
  options: JsonOption,
): Promise<void> {
  const changed = revision.id !== before.id;
  const changes = diffDescriptors(before.descriptor, revision.descriptor);
  const due = await previewRetention(target, revision.descriptor);
  const where = `${shortId(revision.id)} is the active revision of ${target.name}`;
  report(options, { ...revision, changed, previous_revision_id: before.id, changes, retention_due: due }, () =>
    changed
      ? `${describeChanges(changes)}\n${where}, in place of ${shortId(before.id)}. Sessions that have begun keep theirs.`
      : `Nothing changed: ${where} already.`,
  );
  warnOfRetention(due, 'will delete, within the hour');
}

export async function log(options: JsonOption & { limit: number }): Promise<void> {
  reportList(options, await listRevisions(await getTarget(), options.limit), (revisions) =>
    table(
      ['', 'REVISION', 'ACTIVATED', 'BY', 'SESSIONS'],
      revisions.map(({ active, id, activated_at, activated_by, session_count }) => [
        active ? 'active' : '',
        shortId(id),
        localTime(activated_at),
        activated_by?.email ?? '',
        String(session_count),
      ]),
    ),
  );
}

export async function rollback(typed: string | undefined, options: JsonOption): Promise<void> {
  const target = await getTarget();
  const [active, previous] = await listRevisions(target, 2);
  const wanted = typed === undefined ? previous : await getRevision(target, typed);
  if (!active || !wanted) throw new NotFoundError(`${target.name} has no earlier revision.`);
  const revision = await target.api
    .post<Revision>(target.path + route`/revisions/${wanted.id}/activate`, { expected_revision_id: active.id })
    .catch((error: unknown) => explainGuard(error, `${shortId(active.id)} any more`));
  await reportActivation(target, active, revision, options);
}
