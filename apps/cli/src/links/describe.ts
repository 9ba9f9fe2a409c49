// How links read on a terminal.
import { linkSecretsOf, linkSettingsOf, linkSourceOf, plural, shortId, type Link } from '#libs/contract';
import { age, localTime } from '../format.js';
import { facts, table } from '../output.js';

const sourceOf = (link: Link): string => linkSourceOf(link) ?? '(shown to admins)';

/** What to type about a failure, where the server's fixed words cannot say it. */
function cureOf(link: Link): string | undefined {
  const sync = `carryover link sync ${shortId(link.id)}`;
  if (link.error?.code === 'mass_delete') return `To delete them here too: ${sync} --allow-mass-delete`;
  const [secret] = linkSecretsOf(link);
  if (secret && ['secret_unavailable', 'credentials_refused'].includes(link.error?.code ?? ''))
    return `Set the secret with \`carryover secret set ${secret}\`, then run \`${sync}\`.`;
  return undefined;
}

function describeSkipped({ skipped }: Link): string | undefined {
  if (skipped.length === 0) return undefined;
  return table(
    ['SKIPPED', 'WHY'],
    skipped.map(({ path, message }) => [path, message]),
  );
}

export function describeLinks(links: Link[], storeNames?: Map<string, string>): string {
  return table(
    ['ID', ...(storeNames ? ['STORE'] : []), 'KIND', 'STATE', 'EVERY', 'LAST SUCCESS', 'PENDING', 'SOURCE'],
    links.map((link) => [
      shortId(link.id),
      ...(storeNames ? [storeNames.get(link.memory_store_id) ?? ''] : []),
      link.kind,
      link.state,
      link.interval,
      link.last_success_at ? age(link.last_success_at) : 'never',
      String(link.pending_changes),
      sourceOf(link),
    ]),
  );
}

export function describeLink(link: Link): string {
  const settings = linkSettingsOf(link);
  const { last_flush: flush } = link;
  const details = facts({
    Link: `${link.id} (${link.kind})`,
    Store: link.memory_store_id,
    Source: sourceOf(link),
    Branch: settings?.kind === 'git' ? settings.branch : null,
    Folder: settings?.folder,
    Secret: linkSecretsOf(link).join(', '),
    State: link.state,
    Every: link.interval,
    'Last run': link.last_run_at ? age(link.last_run_at) : 'never',
    'Last success': link.last_success_at ? age(link.last_success_at) : 'never',
    'Next run': link.next_run_at && localTime(link.next_run_at),
    Pending: link.kind === 'git' ? plural(link.pending_changes, 'change') : null,
    'Last flush': flush && `${age(flush.at)}, for session ${shortId(flush.session_id)}, with ${flush.left} left`,
    Error: link.error?.message,
  });
  return [details, cureOf(link), describeSkipped(link)].filter(Boolean).join('\n\n');
}

export function describeRun(link: Link, hasNewConflicts: boolean): string {
  const id = shortId(link.id);
  const { error, skipped, pending_changes: pending, next_run_at: next } = link;
  const lines = error
    ? [
        `The run of link ${id} failed: ${error.message}`,
        cureOf(link),
        next && `It runs again at ${localTime(next)}, unless you pause or remove it.`,
      ]
    : [
        `Link ${id} has synced${skipped.length > 0 ? ', but for what is skipped' : ''}. It runs every ${link.interval}.`,
        pending > 0 && `Still to push: ${plural(pending, 'change')}.`,
      ];
  if (hasNewConflicts)
    lines.push(`Some text was kept as a conflict: carryover memory conflicts --store ${link.memory_store_id}`);
  return [lines.filter(Boolean).join('\n'), describeSkipped(link)].filter(Boolean).join('\n\n');
}
