// Who was told what.
import { ApiClient, route } from '#libs/client';
import type { MemoryReceipt, MemoryVersion, Page } from '#libs/contract';
import { NotFoundError } from '../failures.js';
import { localTime } from '../format.js';
import { shortId } from '../lookup.js';
import { take } from '../options.js';
import { reportList, table, warn, type JsonOption } from '../output.js';
import { getSession } from '../sessions/lookup.js';
import { findStore, toPath, type ScopeOptions } from './scope.js';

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
async function memoryNamed(
  api: ApiClient,
  name: string,
  scope: ScopeOptions,
): Promise<{ id: string; version?: string }> {
  if (/^mem_\w+$/.test(name)) return { id: name };
  if (/^memver_\w+$/.test(name)) {
    const version = await api.get<MemoryVersion>(route`/v1/memory_versions/${name}`, { view: 'basic' });
    return { id: version.memory_id, version: name };
  }
  const [store, path] = [await findStore(api, scope), toPath(name)];
  const versions = store
    ? await api.get<Page<MemoryVersion>>(route`/v1/memory_stores/${store}/memory_versions`, { path, limit: 1 })
    : undefined;
  if (!versions?.data[0]) throw new NotFoundError(`There is no memory at ${path}. See \`carryover memory list\`.`);
  return { id: versions.data[0].memory_id };
}

export async function showRecipients(name: string, options: ReceiptOptions & ScopeOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const { id, version } = await memoryNamed(api, name, options);
  const describe = (receipts: MemoryReceipt[]): string =>
    table(
      ['WHEN', 'HOW', 'VERSION', 'SESSION', 'OWNER', 'TITLE'],
      receipts.map(({ session, ...one }) => [
        localTime(one.first_at),
        one.via,
        versionOf({ session, ...one }),
        shortId(session.id),
        session.owner.email,
        session.title ?? '',
      ]),
    );
  const query = { version_id: version, scope: options.all ? 'all' : 'mine', limit: PAGE };
  const whose = options.all ? 'No session' : 'No session that you may read';
  const receipts = api.list<MemoryReceipt>(route`/v1/memories/${id}/receipts`, query);
  await show(receipts, options, describe, `${whose} has a record of being given it.`);
}
