import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Admin } from '#libs/admin';
import { saveSignIn, serverUrl } from '#libs/client';
import { withLock } from '#libs/cluster';
import { Email } from '#libs/contract';
import { AppError } from '#libs/platform';
import { usableSignIn } from '../sign-in/saved.js';
import { isLocalUrl } from './address.js';
import { runningServers } from './servers.js';

const FIRST_TENANT = 'default';
const FALLBACK_EMAIL = 'user@localhost';

export interface Site {
  admin: Admin;
  home: string;
  /** Where this machine reaches the server. */
  url: string;
  env: NodeJS.ProcessEnv;
}

export interface Standing {
  /** Present if this start made the first tenant and its admin. */
  created?: { tenant: string; email: string };
  /** This machine's CLI is signed in here, to another server, or not at all. */
  signIn: { to: 'here'; email: string; tenant: string } | { to: 'elsewhere'; url: string } | { to: 'nowhere' };
}

function adminEmail(env: NodeJS.ProcessEnv): string {
  const { stdout } = spawnSync('git', ['config', 'user.email'], { env, encoding: 'utf8' });
  return Email.safeParse(stdout?.trim()).data ?? FALLBACK_EMAIL;
}

/** False if a server with another data folder got there first. That one makes the admin. */
async function createFirstTenant(admin: Admin): Promise<boolean> {
  try {
    await admin.createTenant(FIRST_TENANT);
    return true;
  } catch (error) {
    if (error instanceof AppError && error.code === 'tenant_exists') return false;
    throw error;
  }
}

async function createFirstAdmin({ admin, url, env }: Site): Promise<Standing['created']> {
  const made = await admin.createKey({ tenant: FIRST_TENANT, user: adminEmail(env), role: 'admin' });
  const saved = usableSignIn(env);
  // A key saved for our own address belongs to a database that is no longer there.
  if (!saved || saved.url === serverUrl(url)) {
    const who = {
      tenant: { id: made.tenant_id, slug: FIRST_TENANT },
      member: { id: made.member_id, email: made.email },
    };
    saveSignIn({ url, key: made.key, who }, env);
  } else {
    await admin.revokeKey(FIRST_TENANT, made.id);
  }
  return { tenant: FIRST_TENANT, email: made.email };
}

/** The tenant, the key and the sign-in cannot share a transaction, so a marker file has the next start finish the job. */
async function setUpIfNew(site: Site): Promise<Standing['created']> {
  const marker = join(site.home, 'first-start-unfinished');
  const slugs = (await site.admin.listTenants()).map(({ slug }) => slug);
  let ours = existsSync(marker) && slugs.includes(FIRST_TENANT);
  if (slugs.length === 0) {
    await writeFile(marker, '', { flush: true });
    ours = await createFirstTenant(site.admin);
  }
  const created = ours ? await createFirstAdmin(site) : undefined;
  await rm(marker, { force: true });
  return created;
}

/** Points a sign-in to this installation at its new address, unless another of its servers still answers at the old. */
async function followServer({ admin, home, url, env }: Site): Promise<Standing['signIn']> {
  const saved = usableSignIn(env);
  if (!saved) return { to: 'nowhere' };
  const { who } = saved;
  if (!who || !(await admin.listTenants()).some(({ id }) => id === who.tenant.id)) {
    return saved.url === serverUrl(url) ? { to: 'nowhere' } : { to: 'elsewhere', url: saved.url };
  }
  const stillServed = (await runningServers(home)).some((server) => server.url === saved.url);
  if (saved.url !== serverUrl(url) && isLocalUrl(saved.url) && !stillServed) saveSignIn({ ...saved, url }, env);
  return { to: 'here', email: who.member.email, tenant: who.tenant.slug };
}

/** Makes the first tenant and admin if there are none, and keeps this machine's CLI signed in. */
export function settleIn(site: Site): Promise<Standing> {
  return withLock(join(site.home, 'locks', 'first-start'), async () => ({
    created: await setUpIfNew(site),
    signIn: await followServer(site),
  }));
}
