import { CLIENT_SECRET } from '#libs/auth';
import { SecretBox } from '#libs/platform';
import { Agent, reply, say, tool } from './agent.js';
import type { Caller } from './caller.js';
import { query } from './database.js';
import { embedded } from './embedding-endpoint.js';
import { catalogOf, Hosted } from './hosted.js';
import { Store } from './memory.js';
import { publish } from './team.js';
import { Member, MINUTE, type World } from './world.js';

export const SECRET_KEY = 'a made-up master key for archives';
export const FURNISHED_ENV = {
  CARRYOVER_SECRET_KEY: SECRET_KEY,
  CARRYOVER_INDEX_DELAY: '1m',
  CARRYOVER_EMBEDDING_WAIT: '1m',
};
export const ERASED_STRING = 'quokka-7f3a9c1e';
export const AWKWARD_TEXT = 'Tab\t, "quotes", back\\slash, \\N, \\x00, {a,b}, NULL, \u2028, é, 🦘 and CRLF\r\n';

async function addMember(world: World, tenant: string, user: string, role: string) {
  const made = await world.admin.createKey({ tenant, user, role });
  const { member_id: id, email, id: keyId, tenant_id: tenantId, workspace_id: workspaceId } = made;
  return new Member(world.url, made.key, { id, email, keyId, tenant, tenantId, workspaceId });
}

async function furnishMemory(admin: Member) {
  const store = await Store.create(admin, { '/awkward.md': AWKWARD_TEXT, '/large.md': 'Invoices. '.repeat(9000) });
  const first = await store.write('/deploy.md', 'Deploy on Fridays.');
  await store.write(
    '/deploy.md',
    `---\ntags: [release, "a,b"]\n---\nDeploy with the walrus script and ${ERASED_STRING}.`,
  );
  await store.tryUpdate(first, { content: 'Deploy on Mondays.' });
  const { id } = await admin.post('/v1/memory_stores', { name: 'guides' });
  await admin.post(`/v1/memory_stores/${id}/links`, { kind: 'web', folder: '/guides/', documents: [] });
  return store;
}

async function furnishSessions(admin: Member, colleague: Member) {
  const first = await Agent.start(admin);
  const notes = new Store(admin, first.attachment.project.memory_store_id);
  await notes.write('/style.md', '---\npinned: true\n---\nPrices are in pence.');
  await first.send(say('Add a discount helper'), tool('Bash', { command: 'npm test' }, AWKWARD_TEXT), reply('Added.'));
  await first.close();
  const second = await Agent.start(admin);
  await second.turn('Round the discount down');
  await admin.post(`${second.path}/share`, { with_user: colleague.about.email });
  await admin.post('/v1/handoffs', { summary: 'Review the pelican migration', to_user: colleague.about.email });
  await admin.delete((await Agent.finished(admin, 'A mistake', { cwd: '/home/dev/scratch', git: null })).path);

  const environment = await admin.post('/v1/environments', { name: 'build' });
  const { id } = await admin.post('/v1/agents', { name: 'reviewer', model: 'claude-sonnet-4-6', system: 'Review.' });
  const hosted = await Hosted.start(admin, 'Say hello', { agent: id, environment_id: environment.id });
  await hosted.idle();
  return { first, second, hosted };
}

/** What only an outside party, a failure or a moment's work would leave. */
async function furnishBySql(world: World, { about }: Member) {
  const sealed = new SecretBox(world.config()).seal(about.tenantId, CLIENT_SECRET, 'made-up');
  await world.sql(`
    SELECT set_config('app.tenant', '${about.tenantId}', true);
    INSERT INTO identity_providers (issuer, client_id, sealed_secret, scopes, groups_claim, trust_email, updated_at)
    VALUES ('https://login.invalid', 'carryover', '${sealed}', 'openid email', 'groups', false, now());
    INSERT INTO identities (issuer, subject, member_id) VALUES ('https://login.invalid', 'admin', '${about.id}');
    INSERT INTO admission_leases (id, holds, expires_at) VALUES ('lease', 'nothing', now());
    INSERT INTO probe_results SELECT tenant_id, workspace_id, id, '[]', now() FROM workspace_revisions
     WHERE tenant_id = current_tenant() ON CONFLICT DO NOTHING;
    INSERT INTO embedding_backlog (collection_key, number, due_at, setbacks)
    SELECT collection_key, number, now() + interval '1 day', 1 FROM search_documents
     WHERE tenant_id = current_tenant() AND path = '/awkward.md';
    INSERT INTO device_requests (user_code, device_code_sha256, name, address, expires_at)
    VALUES ('${about.tenant}', '${about.tenantId}', 'laptop', '192.0.2.1', now())`);
}

/** A tenant with a row in every table. The world has FURNISHED_ENV and a worker; the model says anything. */
export async function furnish(world: World, slug: string, model: { url: string }, embedding: object) {
  await world.admin.createTenant(slug);
  const admin = await addMember(world, slug, `admin@${slug}.example`, 'admin');
  const colleague = await addMember(world, slug, `backend@${slug}.example`, 'member');
  await admin.request('PUT', '/v1/secrets/model', { value: 'a made-up key' });
  await publish(admin, { ...catalogOf(model, { api_key: { secret: 'model' } }), embedding });
  await admin.post('/v1/invitations', { email: `frontend@${slug}.example` });
  await admin.post('/v1/group_rules', { group: 'engineers', role: 'member' });
  await admin.post('/v1/capture_health', {
    id: 'laptop',
    name: 'laptop',
    client_version: '0.1.0',
    trouble: null,
    harnesses: [],
  });
  await world.admin.createLoginLink({ tenant: slug, user: admin.about.email }, world.url);
  await world.admin.setLimits(slug, { storage_bytes: 5_000_000_000 });
  await world.admin.secretRoots(slug, [`/run/secrets/${slug}`]);

  const store = await furnishMemory(admin);
  const sessions = await furnishSessions(admin, colleague);
  await admin.post('/v1/erasures', { text: ERASED_STRING });
  await world.pass(MINUTE, admin);
  await embedded(admin);
  await furnishBySql(world, admin);

  const paths = [
    ...['members', 'invitations', 'group_rules', 'secrets', 'erasures', 'agents', 'memory_stores'].map(
      (name) => `/v1/${name}`,
    ),
    ...['memories', 'memory_versions', 'conflicts', 'changes'].map((name) => `${store.route}/${name}?view=full`),
    ...Object.values(sessions).map(({ path }) => `${path}/events?include_extensions=true`),
    sessions.first.path,
    '/v1/handoffs',
  ];
  return { admin, colleague, store, ...sessions, paths };
}

/** Parses the API's answers, less what changes with the time of asking. */
export const timeless = (json: string) => JSON.parse(json, (key, value) => (key === 'age_seconds' ? undefined : value));

/** What the API answers at each path. */
export async function readAll(caller: Caller, paths: string[]) {
  const answers = {};
  for (const path of paths) answers[path] = await caller.get(path);
  return timeless(JSON.stringify(answers));
}

/** The rows of every table that should last, by table, as the superuser sees them. It shares no code with backups. */
export async function rowsOf(superuserUrl: string, tenantId?: string): Promise<Record<string, string[]>> {
  const tables = await query(
    superuserUrl,
    `SELECT relname AS name FROM pg_class
      WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND (relpersistence = 'p' OR $1)
        AND relname NOT IN ('_prisma_migrations', 'installation')`,
    [tenantId !== undefined],
  );
  const all = tables.map(({ name }) => `SELECT '${name}' AS name, t::text AS row FROM ${name} t`).join(' UNION ALL ');
  const rows = await query(
    Object.assign(new URL(superuserUrl), { search: 'options=-c%20timezone%3DUTC' }).href,
    `SELECT * FROM (${all}) r WHERE starts_with(row, $1) ORDER BY row COLLATE "C"`,
    [`(${tenantId ?? ''}`],
  );
  return Object.fromEntries(
    tables.map(({ name }) => [name, rows.filter((row) => row.name === name).map(({ row }) => row)]),
  );
}

export const filledIn = (rows: Record<string, string[]>) => Object.keys(rows).filter((name) => rows[name].length > 0);
export const emptyIn = (rows: Record<string, string[]>) => Object.keys(rows).filter((name) => rows[name].length === 0);
