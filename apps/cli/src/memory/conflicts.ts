import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { ApiClient, ApiError } from '#libs/client';
import {
  LIMITS,
  route,
  shortId,
  type ConflictComparison,
  type MemoryConflict,
  type ResolveConflict,
  type ResolvedConflict,
} from '#libs/contract';
import { findSecrets } from '#libs/redaction';
import { readInput } from '../input.js';
import { report, type JsonOption } from '../output.js';
import { describeComparison, describeResolution } from './describe.js';
import { edit } from './editor.js';
import { getInStores } from './lookup.js';
import { toPath, type ScopeOptions } from './scope.js';

interface ResolveOptions extends ScopeOptions, JsonOption {
  keepCurrent?: boolean;
  useConflict?: boolean;
  merge?: boolean;
  edit?: boolean;
  path?: string;
  file?: string;
  ifMatch?: string;
  encoding: string;
  allowSecrets?: boolean;
}

const conflictRoute = ({ memory_store_id: store, id }: MemoryConflict): string =>
  route`/v1/memory_stores/${store}/conflicts/${id}`;

async function getComparison(api: ApiClient, prefix: string, scope: ScopeOptions): Promise<ConflictComparison> {
  return api.get(conflictRoute(await getInStores<MemoryConflict>(api, 'conflict', prefix, scope)));
}

export async function compareConflict(
  prefix: string,
  options: ScopeOptions & JsonOption & { output?: string },
): Promise<void> {
  const comparison = await getComparison(ApiClient.signedIn(), prefix, options);
  if (options.output) await writeFile(options.output, comparison.proposal);
  report(options, comparison, () => describeComparison(comparison, options.output));
}

function readText(file: string, { encoding }: ResolveOptions): Promise<string> {
  return readInput(file, { encoding, limit: `${LIMITS.memoryBytes} bytes for a memory`, exact: true });
}

/** As `memory write` has it. The route itself stores what it is sent. */
function checked(content: string, { allowSecrets }: ResolveOptions): string {
  if (content.trim() === '') throw new Error('The merged text is empty, so nothing was saved.');
  const [secret] = allowSecrets ? [] : findSecrets(content);
  if (!secret) return content;
  const message = `Nothing was saved, because the text holds a secret: line ${secret.line} (${secret.kind}).`;
  throw new ApiError(400, 'secret_detected', message);
}

/** Undefined stands for the proposal. */
async function mergedText(comparison: ConflictComparison, options: ResolveOptions): Promise<string | undefined> {
  if (options.file !== undefined) return checked(await readText(options.file, options), options);
  const piped = process.stdin.isTTY ? '' : await readText('-', options);
  if (piped) return checked(piped, options);
  if (comparison.merges_cleanly) return undefined;
  throw new Error('The two texts overlap. Use --edit, or give the merged text with --file or on standard input.');
}

export async function resolveConflict(prefix: string, options: ResolveOptions, command: Command): Promise<void> {
  if ([options.keepCurrent, options.useConflict, options.merge, options.edit].filter(Boolean).length !== 1)
    command.error('error: give exactly one of --keep-current, --use-conflict, --merge and --edit');
  if (options.path !== undefined && !options.useConflict) command.error('error: --path goes with --use-conflict');
  if (options.file !== undefined && !options.merge) command.error('error: --file goes with --merge');

  const api = ApiClient.signedIn();
  const comparison = await getComparison(api, prefix, options);
  const id = shortId(comparison.id);
  const send = (request: ResolveConflict): Promise<ResolvedConflict> =>
    api
      .post<ResolvedConflict>(`${conflictRoute(comparison)}/resolve`, {
        ...request,
        expected_content_sha256: options.ifMatch ?? comparison.current?.content_sha256,
      })
      .catch((error: unknown) => {
        if (error instanceof ApiError && error.code === 'memory_precondition_failed')
          error.message += ` Nothing was saved. \`carryover memory compare ${id}\` shows how it is now.`;
        throw error;
      });

  let resolved: ResolvedConflict;
  if (options.edit) {
    resolved = await edit(
      comparison.proposal,
      async (file) => send({ resolution: 'merge', content: checked(await readText(file, options), options) }),
      `When it is ready: carryover memory resolve ${id} --merge --file FILE`,
    );
  } else if (options.merge)
    resolved = await send({ resolution: 'merge', content: await mergedText(comparison, options) });
  else if (options.keepCurrent) resolved = await send({ resolution: 'keep_current' });
  else
    resolved = await send({
      resolution: 'use_conflict',
      path: options.path === undefined ? undefined : toPath(options.path),
    });
  report(options, resolved, () => describeResolution(resolved, comparison));
}
