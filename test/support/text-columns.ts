// The schema's columns that can hold text, and why erasure need not read some of them.
import type { World } from './world.js';

/** A `*` stands for every column of its table. */
const REASONS = {
  "an id of the server's own making": `
    admission_leases.id admission_leases.holds agents.id audit_entries.id audit_entries.actor_id
    audit_entries.credential_id audit_entries.request_id credentials.id credentials.runner_grant deleted_sessions.id
    environments.id erasures.id erasures.created_by group_rules.id group_rules.workspace_ids handoffs.id
    handoffs.accepted_by_member_id handoffs.declined_by_member_id invitations.id invitations.workspace_ids members.id
    memories.id memories.version_id memory_conflicts.id memory_conflicts.memory_id memory_conflicts.head_version_id
    memory_conflicts.api_key_id memory_conflicts.session_id memory_links.id memory_links.lease_id
    memory_links.flush_session_id memory_links.last_flush memory_receipts.version_id memory_receipts.memory_id
    memory_receipts.store_id memory_receipts.owner_id memory_stores.id memory_versions.id memory_versions.memory_id
    memory_versions.api_key_id memory_versions.session_id memory_versions.redacted_member_id
    memory_versions.redacted_api_key_id outbox.id outbox.subject_id projects.id search_collections.id
    search_documents.subject_id search_documents.project_id search_documents.member_id sessions.id sessions.revision_id
    work_items.id work_items.session_id work_items.owner_id work_items.token_id workspace_revisions.id
    workspace_revisions.activated_by workspaces.id`,
  "one of the server's own words, or numbers": `
    audit_entries.action credentials.scopes embedding_models.failure
    members.role memory_links.cadence memory_links.failure outbox.kind
    outbox.last_error search_documents.tier search_postings.entries session_previews.type sessions.usage
    token_shares.day token_usage.day work_items.failure _prisma_migrations.* installation.*`,
  'a hash, or encrypted': `
    credentials.secret_sha256 embedding_models.fingerprint
    erasures.sealed memories.content_sha256 memory_conflicts.fingerprint
    memory_conflicts.expected_sha256 memory_conflicts.content_sha256 memory_versions.content_sha256
    pollers.worker_sha256 projects.key_sha256 rate_windows.bucket_sha256 workspace_secrets.sealed`,
  "a program's name or a machine's id, which has to stay as it is to be matched": `
    capture_reports.id handoffs.from_harness handoffs.to_harness search_documents.harness sessions.harness
    token_shares.model`,
  'part of signing in, which no agent writes or is told': `
    audit_entries.address codes.* credentials.hint credentials.issuer credentials.subject credentials.provider_session
    device_requests.* identities.* identity_providers.*`,
  'numbers, which go when the text that they stand for changes': 'search_vectors.vector',
  "the operator's": 'operator_keys.* tenants.*',
};

export const EXCUSED = Object.values(REASONS).flatMap((names) => names.trim().split(/\s+/));

export const isExcused = (name: string) => EXCUSED.includes(name) || EXCUSED.includes(name.replace(/\..*/, '.*'));

/** As `table.column`, less those that a foreign key or a list of allowed values ties down. */
export async function textColumns(world: World): Promise<string[]> {
  const columns = await world.sql(`
    SELECT relname || '.' || attname AS name
      FROM pg_attribute a JOIN pg_class c ON c.oid = attrelid JOIN pg_type t ON t.oid = atttypid
     WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'p', 'm') AND attnum > 0 AND NOT attisdropped
       AND typcategory NOT IN ('B', 'D', 'N', 'V') AND typname <> 'uuid'
       AND NOT EXISTS (
         SELECT FROM pg_constraint k WHERE conrelid = c.oid AND attnum = ANY (conkey)
            AND (contype = 'f' OR cardinality(conkey) = 1 AND pg_get_constraintdef(k.oid) LIKE '%= ANY (ARRAY[%'))
     ORDER BY 1`);
  return columns.map(({ name }) => name);
}

/** Those of them that hold the text, in any case and any tenant. */
export async function columnsHolding(world: World, text: string): Promise<string[]> {
  const probes = (await textColumns(world)).map((name) => {
    const [table, column] = name.split('.');
    return `(SELECT '${name}' AS name FROM ${table} WHERE strpos(lower("${column}"::text), lower($1)) > 0 LIMIT 1)`;
  });
  return (await world.sql(probes.join(' UNION ALL '), text)).map(({ name }) => name);
}
