import { Option, type Command } from 'commander';
import { ApiClient, route } from '#libs/client';
import type { MemoryStore, Page, SearchHit } from '#libs/contract';
import { examples } from '../help.js';
import { describeHits } from '../memory/describe.js';
import { addScopeOptions, findStoreIfAllowed, sharedStore, type ScopeOptions } from '../memory/scope.js';
import { limitOption } from '../options.js';
import { print, printJson, type JsonOption } from '../output.js';
import { addWorkspaceOption } from '../workspaces.js';

interface SearchOptions extends ScopeOptions, JsonOption {
  all?: boolean;
  limit: number;
}

/** A project is searched with the shared store, as its sessions see them. No store named means all. */
async function storesToSearch(api: ApiClient, options: SearchOptions): Promise<string[]> {
  const store = options.all ? undefined : await findStoreIfAllowed(api, options);
  if (!store) return [];
  return options.shared || options.store ? [store] : [store, await sharedStore(api)];
}

async function storeNames(api: ApiClient, hits: SearchHit[]): Promise<Map<string, string>> {
  const ids = [...new Set(hits.map((hit) => hit.memory_store_id))];
  const stores = await Promise.all(ids.map((id) => api.get<MemoryStore>(route`/v1/memory_stores/${id}`)));
  return new Map(stores.map(({ id, name }) => [id, name]));
}

async function search(words: string[], options: SearchOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const query = { q: words.join(' '), memory_store_id: await storesToSearch(api, options), limit: options.limit };
  const { data } = await api.get<Page<SearchHit>>('/v1/search', query);
  if (options.json) printJson({ data });
  else print(describeHits(data, await storeNames(api, data)));
}

export function registerSearch(program: Command): void {
  const command = program
    .command('search')
    .summary("Search the team's memory.")
    .description("Search the memory of this folder's project and the shared store or, outside a project, every store.")
    .argument('<words...>', 'plain text; no character is an operator');
  addScopeOptions(addWorkspaceOption(command))
    .addOption(new Option('--all', 'every store of the workspace').conflicts(['project', 'shared', 'store']))
    .addOption(limitOption('how many hits', 10))
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'carryover search how do we deploy',
        "carryover search 'ECONNRESET db-01' --all --json",
        'carryover search -- --frozen-lockfile',
      ),
    )
    .action(search);
}
