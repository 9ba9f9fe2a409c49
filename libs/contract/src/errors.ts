import { z } from 'zod';

interface ErrorEntry {
  status: number;
  /** The Managed Agents error type, by which the official SDKs pick an error class. */
  type: string;
  message: string;
}

const invalid = (message: string, status = 400): ErrorEntry => ({ status, type: 'invalid_request_error', message });
const forbidden = (message: string): ErrorEntry => ({ status: 403, type: 'permission_error', message });
const unavailable = (message: string): ErrorEntry => ({ status: 503, type: 'api_error', message });
const conflict = (message: string, type = 'conflict_error'): ErrorEntry => ({ status: 409, type, message });

/** Every error that the API answers with. The key is the stable code, sent as `error.details.error_code`. */
export const ERRORS = {
  invalid_request: invalid('The request is not valid.'),
  invalid_json: invalid('The body is not valid JSON.'),
  limit_exceeded: invalid('The request is over a limit.'),
  not_supported: invalid('Carryover does not serve this part of the API.'),
  project_required: invalid('Name the project: Carryover does not guess it.'),
  secret_detected: invalid('The text holds a secret, so it was not saved.'),
  memory_store_archived: invalid('The memory store is archived, so it can be neither resumed nor added to.'),
  conflict_markers: invalid('The text holds conflict markers. Finish the merge first.'),
  cursor_expired: invalid('This cursor is too old, or is not of this store. Start over with none.', 410),
  sign_in_failed: invalid('The sign-in failed. Start it again.'),
  egress_refused: invalid('The server may not call that address. An operator can allow it.'),
  secret_key_missing: invalid('The server has no key to encrypt secrets with. An operator can give it one.'),
  no_default_model: invalid('No model is named, and the workspace has no default. An admin can set `default_model`.'),
  model_credential_missing: invalid('The model has no usable key.'),
  agent_archived: invalid('The agent is archived, so it can be neither changed nor given new sessions.'),
  environment_archived: invalid('The environment is archived, so it takes no new work.'),
  heartbeat_precondition_failed: invalid('Another runner holds the lease of this work item.', 412),
  body_too_large: { status: 413, type: 'request_too_large', message: 'The body is too large.' },

  auth_required: { status: 401, type: 'authentication_error', message: 'A valid key or sign-in is required.' },
  auth_forbidden: forbidden('You do not have permission to do this.'),
  cross_site_request: forbidden('This request did not come from a page of this server.'),
  sign_in_refused: forbidden('You have no access here. Ask an admin for an invitation.'),
  storage_quota_exceeded: forbidden("The tenant's storage is full."),
  capture_not_allowed: forbidden("The workspace's capture rules leave this repository out."),
  lease_lost: forbidden('This work item has ended, so its token no longer reaches that.'),
  not_found: { status: 404, type: 'not_found_error', message: 'Not found.' },
  method_not_allowed: invalid('This route does not take that method.', 405),

  tenant_exists: conflict('A tenant with this slug already exists.'),
  name_taken: conflict('That name is taken.'),
  last_admin: conflict("That would remove the tenant's last admin. Make someone else an admin first."),
  member_deactivated: conflict('The member is deactivated.'),
  workspace_removed: conflict('The workspace has been removed.'),
  workspace_is_default: conflict('The default workspace cannot be removed. Make another the default first.'),
  workspace_in_use: conflict('That workspace has not been removed.'),
  workspace_revision_changed: conflict('Another revision has been published since the one that you expected.'),
  workspace_revision_unavailable: conflict(
    'The revision that this session needs is pruned, or is not one that this server can use.',
  ),
  workspace_not_activatable: conflict('This server cannot run the workspace as it is set up. An admin can see why.'),
  memory_path_conflict: conflict('Another memory is at, above or below this path.', 'memory_path_conflict_error'),
  memory_precondition_failed: conflict('The memory has changed since it was read.', 'memory_precondition_failed_error'),
  memory_version_unavailable: conflict('A version that this needs has been redacted or pruned.'),
  revert_plan_changed: conflict(
    'Nothing was reverted, since memories have changed after the preview. Preview it again.',
  ),
  memory_version_current: conflict("A memory's current version cannot be redacted. Change or delete the memory first."),
  session_deleted: conflict('This session was deleted, and is not recorded again.'),
  session_read_only: conflict('The session is finalized or archived, so it cannot be changed.'),
  session_live: conflict('The session is still open in its harness. Close it there, or fork it.'),
  session_hosted: conflict('The session has been resumed as a hosted one, so its harness no longer records it.'),
  answer_not_pending: conflict('That question or confirmation is not waiting for an answer.'),
  agent_version_changed: conflict('The agent has a newer version than the one that you expected.'),
  environment_in_use: conflict('The environment has work that has not stopped.'),
  work_stopped: conflict('The work item has already stopped.'),
  handoff_not_open: conflict('The handoff is no longer open.'),

  rate_limited: { status: 429, type: 'rate_limit_error', message: 'Too many requests.' },

  internal: { status: 500, type: 'api_error', message: 'Something went wrong on the server.' },
  maintenance_durability_failed: {
    status: 500,
    type: 'api_error',
    message: 'The change to the barrier could not be stored. Check its state, and try again.',
  },
  dependency_unavailable: unavailable('The service is unavailable. Try again shortly.'),
  provider_unavailable: unavailable('The identity provider is unavailable. Try again shortly.'),
  dependency_unreachable: unavailable('A service that the workspace needs does not answer. An admin can see which.'),
  semantic_index_incompatible: unavailable(
    "The workspace's embedding model has changed, and its memories are being indexed again.",
  ),
  maintenance: unavailable('The server is under maintenance, and starts or resumes no session. Try again later.'),
} satisfies Record<string, ErrorEntry>;

export type ErrorCode = keyof typeof ERRORS;

export const ErrorResponse = z
  .object({
    type: z.literal('error'),
    error: z.looseObject({
      type: z.string(),
      message: z.string(),
      details: z.looseObject({ error_code: z.string() }),
    }),
    request_id: z.string(),
  })
  .meta({ id: 'Error' });
export type ErrorResponse = z.infer<typeof ErrorResponse>;
