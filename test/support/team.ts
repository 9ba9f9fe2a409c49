import type { Caller } from './caller.js';

/** Publishes a descriptor with these fields, and gives the revision's id. */
export async function publish(admin: Caller, fields: object = {}, workspace = 'default'): Promise<string> {
  const descriptor = { schema_version: 1, ...fields };
  return (await admin.post(`/v1/workspaces/${workspace}/revisions`, { descriptor })).id;
}

export async function revisionsOf(admin: Caller, workspace = 'default'): Promise<string[]> {
  return (await admin.list(`/v1/workspaces/${workspace}/revisions?limit=3`)).map(({ id }) => id);
}

export const retain = (admin: Caller, workspace = 'default', body: object = { dry_run: false }) =>
  admin.post(`/v1/workspaces/${workspace}/retention`, body);
