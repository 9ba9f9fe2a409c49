// The second kind of credentials is a password with a slash in it, which people paste unescaped.
const URL_FORM =
  /^(?!file:)[a-z][a-z\d+.-]*:\/\/(?:[^/]*@|[^/:@]+:(?!\d*\/)[^@]*@)?(\[[^\]]+\]|[^/:]+)(?::\d*)?\/(.+)$/i;
const SCP_FORM = /^(?:[^/]*@)?([^/\\:]{2,}):(?!\/\/)(.+)$/;

/** Forges at which one repository has several addresses. */
const ALIASES: [RegExp, string][] = [
  [/^(?:ssh|altssh|www)\.(github\.com|gitlab\.com|bitbucket\.org)\//, '$1/'],
  [/^ssh\.dev\.azure\.com\/v3\//, 'dev.azure.com/'],
  [/^(dev\.azure\.com\/[^/]+\/[^/]+)\/_git\//, '$1/'],
];

/** Drops scheme, credentials, port, `.git` and case, which differ between two clones of one repository. */
export function normalizeRemote(remote: string): string | null {
  const address = remote.trim().replace(/^[\w-]+::/, '');
  const [, host, path] = URL_FORM.exec(address) ?? SCP_FORM.exec(address) ?? [];
  if (!host || !path) return null;
  const segments = (path.split(/[?#]/)[0] ?? '').split('/').filter(Boolean);
  const plain = [host, ...segments]
    .join('/')
    .toLowerCase()
    .replace(/\/?\.git$/, '');
  return ALIASES.reduce((name, [pattern, usual]) => name.replace(pattern, usual), plain);
}

/** For a remote or a pattern that a person types: as git spells it, or already in the normal form. */
export function normalizeTypedRemote(typed: string): string {
  const hasPort = /^[^/@:]+:\d+\//.test(typed.trim());
  return (
    (hasPort ? null : normalizeRemote(typed)) ?? normalizeRemote(`ssh://${typed.trim()}`) ?? typed.trim().toLowerCase()
  );
}

/** `*` stands for any text, slashes included. With no backtracking, no pattern can be slow. */
export function matchesRemote(pattern: string, remote: string): boolean {
  const [head = '', ...parts] = normalizeTypedRemote(pattern).split('*');
  const tail = parts.pop();
  if (tail === undefined) return remote === head;
  if (!remote.startsWith(head)) return false;
  let at = head.length;
  for (const part of parts) {
    const found = remote.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return remote.slice(at).endsWith(tail);
}

/** The workspace whose pattern says most about a normalised remote. Of equals, it is the first. */
export function workspaceOfRemote<Workspace extends { remotes: readonly string[] }>(
  workspaces: readonly Workspace[],
  remote: string | null,
): Workspace | undefined {
  const matches = workspaces.flatMap((workspace) =>
    workspace.remotes
      .filter((pattern) => remote !== null && matchesRemote(pattern, remote))
      .map((pattern) => ({ workspace, weight: pattern.replaceAll('*', '').length })),
  );
  return matches.toSorted((a, b) => b.weight - a.weight)[0]?.workspace;
}
