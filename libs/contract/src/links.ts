import { z } from 'zod';
import { label, list, text } from './common.js';
import { HttpUrl, period, SecretRef } from './descriptor.js';
import { LIMITS } from './limits.js';
import { MemoryPath, MemoryPathPrefix } from './memory.js';

const Interval = period('10s', '7d');

const GitSettings = z.strictObject({
  kind: z.literal('git'),
  url: label(2048).describe('HTTPS or SSH, with no password in it, or a path that the operator has allowed.'),
  branch: label()
    .regex(/^(?!-)(?!.*(\.\.|\.lock(\/|$)|\.$))[\w+@-][\w.+@-]*(\/[\w+@-][\w.+@-]*)*$/, 'must be the name of a branch')
    .default('main'),
  folder: text(LIMITS.memoryPathBytes)
    .transform((folder) => folder.replace(/^\.?\/+|^\.$|\/+$/g, ''))
    .refine(
      (folder) => !folder || (MemoryPath.safeParse(`/${folder}`).success && !/(^|\/)\.git(\/|$)/i.test(folder)),
      'must be a folder inside the repository',
    )
    .default(''),
  token: SecretRef.optional().describe('For HTTPS.'),
  username: label()
    .regex(/^[^:]+$/, 'must not hold a colon')
    .optional()
    .describe('To go with the token.'),
  ssh_key: SecretRef.optional().describe('A private key with no passphrase.'),
  host_key: label(2048)
    .regex(/^(ssh|ecdsa)-[\w-]+ [\w+/=]+( |$)/, 'must be a public key, as in "ssh-ed25519 AAAA…"')
    .optional()
    .describe('With none, the first one that is seen is trusted from then on.'),
});
export type GitSettings = z.infer<typeof GitSettings>;

export const WebDocument = z.strictObject({
  url: HttpUrl,
  path: MemoryPath.optional().describe("Below the link's folder. By default it follows from the URL."),
});
export type WebDocument = z.infer<typeof WebDocument>;

const WebSettings = z.strictObject({
  kind: z.literal('web'),
  documents: list(WebDocument, LIMITS.linkDocuments).optional(),
  urls: SecretRef.optional().describe('In place of those: a secret with a URL and a path on each line.'),
  folder: MemoryPathPrefix.default('/web/').describe('Of the store.'),
});
export type WebSettings = z.infer<typeof WebSettings>;

export type LinkSettings = GitSettings | WebSettings;

export const CreateLink = z
  .discriminatedUnion(
    'kind',
    [
      GitSettings.extend({ interval: Interval.default('5m') }),
      WebSettings.extend({ interval: Interval.default('1h') }),
    ],
    'must be git or web',
  )
  .refine((link) => link.kind === 'git' || !link.documents !== !link.urls, 'Give documents or urls.');
export type CreateLink = z.infer<typeof CreateLink>;

export const UpdateLink = z.strictObject({
  interval: Interval.optional(),
  paused: z.boolean().optional(),
  settings: z
    .record(z.string(), z.unknown())
    .optional()
    .describe('Any but `kind`, `branch` and `folder`. Null removes one.'),
});
export type UpdateLink = z.infer<typeof UpdateLink>;

export const SyncLink = z.strictObject({
  allow_mass_delete: z.boolean().default(false).describe('For admins, and for this run only.'),
});
export type SyncLink = z.infer<typeof SyncLink>;

/** All that is ever said of a failure. A remote's own words could hold a secret. */
export const LINK_FAILURES = {
  secret_unavailable: 'A secret that the link names is missing, unreadable or not allowed.',
  url_unsupported: 'The URL is not one that a link can use.',
  bad_list: 'Each line of the secret must be a URL, a space and a path.',
  path_not_allowed: 'The operator has not allowed this path for the tenant.',
  egress_refused: 'The server may not call that address. An operator can allow it.',
  git_missing: 'The worker needs git 2.37 or newer, and ssh for an SSH remote.',
  unreachable: 'The remote could not be reached.',
  timed_out: 'The remote took too long.',
  credentials_refused: 'The remote refused the credentials.',
  host_key_changed: "The remote's SSH host key is not the one that is trusted.",
  not_found: 'The remote has nothing at that address.',
  too_many_redirects: 'The remote redirects too often.',
  too_large: 'It is over a limit on size.',
  not_text: 'It is not text.',
  bad_name: 'Its name cannot be used on both sides, as with one that starts with a dot.',
  rejected: 'The store refused it, for its size, its conflict markers or the quota.',
  folder_is_a_file: "The link's folder is a file in the repository.",
  push_refused:
    'The remote refused the push. The branch may be protected or checked out there, or the credentials read-only.',
  mass_delete: 'Many files are gone at once, so no memory was deleted. An admin can allow it.',
  store_archived: 'The store is archived.',
  internal: 'Something went wrong on the server.',
};
export type LinkFailure = keyof typeof LINK_FAILURES;

const Trouble = z.object({ code: z.string(), message: z.string() });

export const Link = z
  .object({
    id: z.string(),
    type: z.literal('memory_link'),
    memory_store_id: z.string(),
    kind: z.enum(['git', 'web']),
    settings: z.record(z.string(), z.unknown()).nullable().describe('For admins only.'),
    interval: z.string(),
    state: z.enum(['idle', 'running', 'failing', 'paused']),
    pending_changes: z.int().describe('Memories that have changed since the last push, or were skipped in it.'),
    last_success_at: z.string().nullable(),
    last_run_at: z.string().nullable().describe('When the last run ended, well or badly.'),
    next_run_at: z.string().nullable(),
    error: Trouble.nullable(),
    skipped: z.array(Trouble.extend({ path: z.string() })).describe('The first 100 that are left alone.'),
    last_flush: z.object({ session_id: z.string(), at: z.string(), left: z.int() }).nullable(),
    created_at: z.string(),
  })
  .meta({ id: 'Link' });
export type Link = z.infer<typeof Link>;
