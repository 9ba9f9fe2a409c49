import { Option, type Command } from 'commander';
import { UnreachableError } from '#libs/client';
import type { AuditEntry, Query } from '#libs/contract';
import { saveDownload } from '../download.js';
import { localTime, size } from '../format.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { limitOption, named } from '../options.js';
import { type JsonOption, printPiece, report, reportList, table } from '../output.js';
import { take } from '../take.js';
import { parseSince, parseUntil } from '../times.js';
import { tenantApi } from '../workspaces.js';

interface Filters extends JsonOption {
  action?: string;
  actor?: string;
  subject?: string;
  since?: string;
  until?: string;
}

interface ExportOptions extends Filters {
  format?: 'csv' | 'jsonl';
  output?: string;
}

function addFilters(command: Command): Command {
  return command
    .option('--action <action>', 'only an action such as key.create, or all that start with a word such as key')
    .option('--actor <actor>', "only what someone did: a member's email or id, operator, or provider")
    .option('--subject <id>', 'only what was done to a member, key, session or other thing, by its id')
    .option('--since <when>', 'from a date, a time, or a duration ago such as 7d', parseSince)
    .option('--until <when>', 'up to and including one', parseUntil);
}

function queryOf({ action, actor, subject, since, until }: Filters): Query {
  return { action, actor, subject_id: subject, 'created_at[gte]': since, 'created_at[lte]': until };
}

function describeDetails({ details }: AuditEntry): string {
  return Object.entries(details)
    .filter(([, value]) => value !== null && !(Array.isArray(value) && value.length === 0))
    .map(([name, value]) => `${name}=${JSON.stringify(value)}`)
    .join(' ');
}

function describeEntries(entries: AuditEntry[]): string {
  const rows = entries.map((entry) => [
    localTime(entry.created_at),
    entry.action,
    entry.actor,
    entry.subject_id ?? '',
    describeDetails(entry),
  ]);
  return table(['TIME', 'ACTION', 'ACTOR', 'SUBJECT', 'DETAILS'], rows);
}

async function list({ limit, ...options }: Filters & { limit: number }): Promise<void> {
  const query = { ...queryOf(options), limit: Math.min(limit, 100) };
  const entries = await take(tenantApi().list<AuditEntry>('/v1/audit', query), limit);
  reportList(options, entries, describeEntries, 'No entries match.');
}

async function printAll(pieces: AsyncIterable<string>): Promise<void> {
  try {
    for await (const piece of pieces) await printPiece(piece);
  } catch (error) {
    throw error instanceof UnreachableError ? error.followedBy('The export is incomplete.') : error;
  }
}

async function exportLog({ output: file, ...options }: ExportOptions, command: Command): Promise<void> {
  const wantsJson = file === undefined ? options.json : file.endsWith('.jsonl');
  const format = options.format ?? (wantsJson ? 'jsonl' : 'csv');
  const download = (signal?: AbortSignal): Promise<AsyncIterable<string>> =>
    tenantApi().download('/v1/audit/export', { ...queryOf(options), format }, { signal });

  if (file !== undefined) {
    const bytes = await saveDownload(file, download);
    return report(options, { file, format, bytes }, () => `Wrote ${size(bytes)} to ${file}.`);
  }
  if (options.json && format === 'csv') command.error('error: --json with --format csv needs --output FILE');
  await printAll(await download());
}

export function registerAudit(program: Command): void {
  const audit = group(
    program,
    'audit',
    'Read and export the audit log.',
    'carryover audit --action key --since 7d',
    'carryover audit export --output audit.csv',
  );
  addFilters(
    defaultLeaf(audit, 'list', 'List entries, newest first.', 'carryover audit list --actor ada@example.com -n 200'),
  )
    .addOption(limitOption('how many entries', 50))
    .action(list);
  addFilters(
    leaf(
      audit,
      'export',
      'Write every entry that matches, oldest first. Exits 1 if the download is cut.',
      'carryover audit export --since 2026-01-01 --until 2026-03-31 --output first-quarter.csv',
      'carryover audit export --format jsonl | jq .action',
    ),
  )
    .addOption(
      new Option('--format <format>', 'by default csv, but jsonl for a .jsonl file or printed --json').choices([
        'csv',
        'jsonl',
      ]),
    )
    .option('-o, --output <file>', 'save it there, whole or not at all', named)
    .action(exportLog);
}
