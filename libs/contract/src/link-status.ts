// What every client works out from a link.
import type { Link, LinkSettings } from './links.js';
import { route } from './urls.js';

export const linkRoute = ({ memory_store_id: store, id }: Link): string =>
  route`/v1/memory_stores/${store}/links/${id}`;

/** Only admins are shown them. */
export const linkSettingsOf = ({ settings }: Link): LinkSettings | null => settings as LinkSettings | null;

export function linkSecretsOf(link: Link): string[] {
  const settings = linkSettingsOf(link);
  const refs = settings?.kind === 'git' ? [settings.token, settings.ssh_key] : [settings?.urls];
  return refs.flatMap((ref) => (ref && 'secret' in ref ? [ref.secret] : []));
}

/** Undefined for someone who is not shown its settings. */
export function linkSourceOf(link: Link): string | undefined {
  const settings = linkSettingsOf(link);
  if (settings?.kind !== 'web') return settings?.url;
  const [first, ...rest] = settings.documents ?? [];
  if (!first) return 'the URLs in a secret';
  return rest.length > 0 ? `${first.url} and ${rest.length} more` : first.url;
}

const timeOf = (time: string | null): number => (time === null ? NaN : Date.parse(time));

/**
 * Whether the run that `requested` asked for has ended, by the server's times alone. A run that was already under way
 * ends with the next one due, and does not count.
 */
export function linkHasRun(link: Link, requested: Link): boolean {
  const ended = timeOf(link.last_run_at);
  return link.state !== 'running' && ended >= timeOf(requested.next_run_at) && timeOf(link.next_run_at) > ended;
}
