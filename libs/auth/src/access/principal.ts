import type { CredentialKind, Role, Scope, WorkspaceRef } from '#libs/contract';
import type { Grant } from './grant.js';

/** Someone as an identity provider or a proxy knows them. */
export interface Identity {
  readonly issuer: string;
  readonly subject: string;
}

export interface WorkspaceInReach extends WorkspaceRef {
  isDefault: boolean;
  isRemoved: boolean;
  remotes: string[];
}

/** Who is calling. It comes from the credential alone: nothing in a body or a query can change it. */
export interface Principal {
  readonly tenantId: string;
  readonly memberId: string;
  readonly email: string;
  /** The lower of the member's and the credential's. */
  readonly role: Role;
  readonly permissions: readonly Scope[];
  readonly via: CredentialKind | 'proxy';
  /** The credential's id, of whatever kind. Behind a proxy there is none, and `proxied` is set. */
  readonly apiKeyId: string | null;
  readonly proxied?: Identity;
  /** Set for a runner's credential, which reaches nothing else of its member's. */
  readonly grant: Grant | null;
  /** The session whose agent is calling. */
  readonly sessionId?: string | null;
  readonly expiresAt: Date | null;
  readonly checkedAt: Date;
  /** The one workspace that the credential is limited to, if it is. */
  readonly boundWorkspaceId: string | null;
  /** Every workspace within reach, the default one first and removed ones last. An object is found by its id in any of them. */
  readonly workspaces: WorkspaceInReach[];
  readonly workspaceIds: string[];
  /** Null for the installation's. */
  readonly rates: { requestsPerMinute: number | null; keyRequestsPerMinute: number | null };
}

/** A principal at work in a workspace. */
export interface Actor extends Principal {
  /** Where this request lists and creates things. */
  readonly workspaceId: string;
  /** If the request did not name it, a repository's remote may lead elsewhere. */
  readonly namedWorkspace: boolean;
  /** Of an agent: the stores that its session has attached read-only. */
  readonly readOnlyStoreIds?: readonly string[];
}

/** Whether a browser sends the credential by itself, with any request that any page makes. */
export function isInBrowser({ via }: Principal): boolean {
  return via === 'browser' || via === 'proxy';
}
