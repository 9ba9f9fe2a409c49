// Who was told what.
import { ApiClient } from '#libs/client';
import { route, shortId, type MemoryReceipt, type MemoryVersion } from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { localTime } from '../format.js';
import { reportList, table, warn, type JsonOption } from '../output.js';
import { getSession } from '../sessions/lookup.js';
import { take } from '../take.js';
import { isVersionId, versionsOf } from './find.js';
import type { ScopeOptions } from './scope.js';

interface ReceiptOptions extends JsonOption {
  all?: boolean;
  limit: number;
}

const PAGE = 100;

const versionOf = ({ version_id: id, current }: MemoryReceipt): string => (current ? id : `${id} (not current)`);

/** A list that was cut off says so, or it would pass for everyone who was told. */
async function show(
  receipts: AsyncIterable<MemoryReceipt>,
  options: ReceiptOptions,
  describe: (receipts: MemoryReceipt[]) => string,
  ifEmpty: string,
): Promise<void> {
  const taken = await take(receipts, options.limit + 1);
  reportList(options, taken.slice(0, options.limit), describe, ifEmpty);
  if (taken.length > options.limit) warn('There are more: raise --limit.');
}

export async function showTold(prefix: string, options: ReceiptOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const { id } = await getSession(api, prefix, options.all ? 'all' : 'mine');
  const describe = (receipts: MemoryReceipt[]): string =>
    table(
      ['WHEN', 'HOW', 'MEMORY', 'VERSION'],
      receipts.map((one) => [localTime(one.first_at), one.via, one.path ?? one.memory_id, versionOf(one)]),
    );
  const receipts = api.list<MemoryReceipt>(route`/v1/sessions/${id}/receipts`, { limit: PAGE });
  await show(receipts, options, describe, 'This session has no record of being given a memory.');
}

/** By its versions, so that a deleted memory is found too. */
async function memoryIdOf(api: ApiClient, name: string, scope: ScopeOptions): Promise<string> {
  if (isVersionId(name))
    return (await api.get<MemoryVersion>(route`/v1/memory_versions/${name}`, { view: 'basic' })).memory_id;
  const [latest] = await take(versionsOf(api, name, scope), 1);
  if (!latest || !name) throw new NotFoundError('Name a memory by its path or id.');
  return latest.memory_id;
}

export async function showRecipients(name: string, options: ReceiptOptions & ScopeOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const id = await memoryIdOf(api, name, options);
  const describe = (receipts: MemoryReceipt[]): string =>
    table(
      ['WHEN', 'HOW', 'VERSION', 'SESSION', 'OWNER', 'TITLE'],
      receipts.map((one) => [
        localTime(one.first_at),
        one.via,
        versionOf(one),
        shortId(one.session.id),
        one.session.owner.email,
        one.session.title ?? '',
      ]),
    );
  const query = { version_id: isVersionId(name) ? name : undefined, scope: options.all ? 'all' : 'mine', limit: PAGE };
  const whose = options.all ? 'No session' : 'No session that you may read';
  const receipts = api.list<MemoryReceipt>(route`/v1/memories/${id}/receipts`, query);
  await show(receipts, options, describe, `${whose} has a record of being given it.`);
}
