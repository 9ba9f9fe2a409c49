import type { Command } from 'commander';
import { plural } from '#libs/contract';
import { run } from '../admin/run.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { limitOption } from '../options.js';
import { table, type JsonOption } from '../output.js';
import type { DueJob, JobFilter } from '../server/operator.js';

type Options = JsonOption & JobFilter;

function describeJobs({ data, total }: { data: DueJob[]; total: number }, { waiting }: JobFilter): string {
  if (total === 0) return waiting ? 'No job is due.' : 'No job is failing.';
  const rows = data.map((job) => [
    job.id,
    job.tenant,
    job.kind,
    job.subject_id,
    job.due_since,
    String(job.attempts),
    job.last_error ?? '',
  ]);
  const listed = table(['ID', 'TENANT', 'KIND', 'SUBJECT', 'DUE SINCE', 'ATTEMPTS', 'ERROR'], rows);
  return total > data.length ? `${listed}\nThe oldest ${data.length} of ${total}. --limit shows more.` : listed;
}

function describeRetry({ retried }: { retried: string[] }): string {
  if (retried.length === 0) return 'No job is failing.';
  return `${plural(retried.length, 'job is', 'jobs are')} due now. Each stays listed until a worker has done it.`;
}

function withFilters(command: Command): Command {
  return command
    .option('--tenant <slug>', "only this tenant's")
    .option('--kind <kind>', 'only those of this kind, such as link.sync');
}

export function registerJobs(admin: Command): void {
  const jobs = group(
    admin,
    'jobs',
    'See which background jobs are failing, in every tenant, and have them tried again now.',
    'carryover admin jobs list',
    'carryover admin jobs retry --all',
  );
  withFilters(
    defaultLeaf(
      jobs,
      'list',
      'List the jobs that have failed and are not yet done, the oldest first.',
      'carryover admin jobs list --tenant acme',
      'carryover admin jobs list --waiting --json',
    ),
  )
    .option('--waiting', 'also those that are due and have not failed')
    .addOption(limitOption('the most to list', 100))
    .action((options: Options & { limit: number }) =>
      run(
        options,
        ({ admin }) => admin.jobs.list(options, options.limit),
        (found) => describeJobs(found, options),
      ),
    );
  withFilters(
    leaf(
      jobs,
      'retry [ids...]',
      'Have jobs tried now. Left alone, each is tried again within five minutes.',
      'carryover admin jobs retry JOB_ID',
      'carryover admin jobs retry --all --kind search.embed',
    ),
  )
    .option('--all', 'every job that has failed')
    .action((ids: string[], options: Options & { all?: boolean }, command: Command) => {
      if (ids.length > 0 === Boolean(options.all)) command.error("error: give either jobs' ids or --all");
      return run(options, ({ admin }) => admin.jobs.retry(options, options.all ? undefined : ids), describeRetry);
    });
}
