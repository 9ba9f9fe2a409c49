import { isLoopbackHost } from '#libs/platform';

export type GitRemote =
  { protocol: 'http' | 'https' | 'ssh'; url: string; host: string; port: string } | { protocol: 'file'; url: string };

// No part may start with a hyphen, which git or ssh could take for an option.
const USER_AT_HOST = String.raw`(?:\w[\w.-]*@)?(\w[\w.-]*|\[[\da-f:]+\])`;
const SSH_URL = new RegExp(String.raw`^ssh://${USER_AT_HOST}(?::(\d{1,5}))?/[\w~][\w~./+@-]*$`, 'i');
const SCP_FORM = new RegExp(String.raw`^${USER_AT_HOST}:(?!//)[\w~/][\w~./+@-]*$`, 'i');

const bare = (host: string): string => host.replace(/^\[|\]$/g, '').toLowerCase();

/** Nothing for any other form, such as git's helpers, which run commands. */
export function parseRemote(typed: string): GitRemote | undefined {
  if (typed.startsWith('/')) return { protocol: 'file', url: typed };
  const [, host, port = '22'] = SSH_URL.exec(typed) ?? SCP_FORM.exec(typed) ?? [];
  if (host) return { protocol: 'ssh', url: typed, host: bare(host), port };

  const url = URL.parse(typed);
  if (!url || url.username || url.password || url.search || url.hash || !/^[\w.:[\]-]+$/.test(url.hostname))
    return undefined;
  // Git is given the URL as we read it, so both mean the same host.
  const place = { url: url.href, host: bare(url.hostname) };
  if (url.protocol === 'https:') return { protocol: 'https', ...place, port: url.port || '443' };
  return url.protocol === 'http:' && isLoopbackHost(url.hostname)
    ? { protocol: 'http', ...place, port: url.port || '80' }
    : undefined;
}
