import { messageOf } from '#libs/client';
import { describeRetention, type RetentionReport } from '#libs/contract';
import { report, warn, type JsonOption } from '../output.js';
import { getTarget, type Target } from './target.js';

/** A run answers only once it has deleted all that it may. */
const RUN_TIMEOUT_MS = 600_000;

/** Null if it cannot be counted, which must not make a publication that succeeded look failed. */
export async function previewRetention({ api, path }: Target, descriptor: object): Promise<RetentionReport | null> {
  try {
    return await api.post<RetentionReport>(`${path}/retention`, { dry_run: true, descriptor });
  } catch (error) {
    warn(`What retention would delete could not be counted. ${messageOf(error)}`);
    return null;
  }
}

export function warnOfRetention(due: RetentionReport | null, verb: string): void {
  const counts = due && describeRetention(due);
  if (counts) warn(`Its retention ${verb}: ${counts}.`);
}

export async function retention(named: string | undefined, options: JsonOption & { dryRun?: boolean }): Promise<void> {
  const { api, path, name } = await getTarget(named);
  const body = { dry_run: options.dryRun ?? false };
  const outcome = await api.post<RetentionReport>(`${path}/retention`, body, { timeoutMs: RUN_TIMEOUT_MS });
  report(options, outcome, ({ dry_run, finished }) => {
    const counts = describeRetention(outcome);
    if (!counts) return `Nothing in ${name} is due to be deleted.`;
    const rest = finished ? '' : ' More is due: run this again, or leave it to the hourly job.';
    return `${dry_run ? 'Would delete' : 'Deleted'} from ${name}: ${counts}.${rest}`;
  });
}
