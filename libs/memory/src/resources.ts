import { SERVICE_DOMAIN } from '#libs/auth';
import type * as Wire from '#libs/contract';
import type { Project } from '#libs/workspaces';
import type { MemoryConflict } from './conflicts.js';
import type { ListedMemory, MemoryHead } from './memories.repository.js';
import type { MemoryStore } from './stores.js';
import type { MemoryVersion } from './versions.service.js';
import { contentIn } from './views.js';

export function toStoreResource(store: MemoryStore): Wire.MemoryStore {
  return {
    id: store.id,
    type: 'memory_store',
    name: store.name,
    description: store.description,
    metadata: store.metadata,
    kind: store.kind,
    workspace_id: store.workspaceId,
    project_id: store.projectId,
    memory_count: store.memoryCount,
    created_at: store.createdAt.toISOString(),
    updated_at: store.updatedAt.toISOString(),
    archived_at: store.archivedAt?.toISOString() ?? null,
  };
}

export function toMemoryResource(memory: MemoryHead & { content: string | null }, view: Wire.MemoryView): Wire.Memory {
  return {
    id: memory.id,
    type: 'memory',
    memory_store_id: memory.storeId,
    path: memory.path,
    content: contentIn(view, memory),
    content_sha256: memory.contentSha256,
    content_size_bytes: memory.sizeBytes,
    memory_version_id: memory.versionId,
    title: memory.title,
    tier: memory.tier,
    pinned: memory.pinned,
    tags: memory.tags,
    links: memory.links,
    branch: memory.branch,
    expires_at: memory.expiresAt?.toISOString() ?? null,
    created_at: memory.createdAt.toISOString(),
    updated_at: memory.updatedAt.toISOString(),
  };
}

export function toListItemResource(item: ListedMemory, view: Wire.MemoryView): Wire.MemoryListItem {
  return item.id === null ? { type: 'memory_prefix', path: item.path } : toMemoryResource(item, view);
}

function toCallerResource(memberId: string, apiKeyId: string | null): Wire.MemoryActor {
  return apiKeyId ? { type: 'api_actor', api_key_id: apiKeyId } : { type: 'user_actor', user_id: memberId };
}

function toActorResource({ member, apiKeyId, sessionId }: MemoryVersion | MemoryConflict): Wire.MemoryActor {
  if (sessionId) return { type: 'session_actor', session_id: sessionId };
  if (member.email.endsWith(SERVICE_DOMAIN)) return { type: 'service_account_actor', service_account_id: member.id };
  return toCallerResource(member.id, apiKeyId);
}

export function toVersionResource(version: MemoryVersion, view: Wire.MemoryView): Wire.MemoryVersion {
  return {
    id: version.id,
    type: 'memory_version',
    memory_store_id: version.storeId,
    memory_id: version.memoryId,
    operation: version.operation,
    path: version.path,
    content: contentIn(view, version),
    content_sha256: version.contentSha256,
    content_size_bytes: version.sizeBytes,
    created_at: version.createdAt.toISOString(),
    created_by: toActorResource(version),
    author: version.member,
    redacted_at: version.redactedAt?.toISOString() ?? null,
    redacted_by: version.redactedMemberId ? toCallerResource(version.redactedMemberId, version.redactedApiKeyId) : null,
  };
}

export function toConflictResource(conflict: MemoryConflict, view: Wire.MemoryView): Wire.MemoryConflict {
  return {
    id: conflict.id,
    type: 'memory_conflict',
    memory_store_id: conflict.storeId,
    reason: conflict.reason,
    memory_id: conflict.memoryId,
    head_version_id: conflict.headVersionId,
    expected_content_sha256: conflict.expectedSha256,
    path: conflict.path,
    append: conflict.append,
    content: contentIn(view, conflict),
    content_sha256: conflict.contentSha256,
    content_size_bytes: conflict.sizeBytes,
    created_at: conflict.createdAt.toISOString(),
    created_by: toActorResource(conflict),
    author: conflict.member,
  };
}

export function toProjectResource(project: Project, storeId: string): Wire.Project {
  // One that began as a folder has only remotes that were added.
  const [remote = null, ...added] = [project.remote ?? [], project.addedRemotes].flat();
  return {
    id: project.id,
    type: 'project',
    workspace_id: project.workspaceId,
    name: project.name,
    remote,
    added_remotes: added,
    memory_store_id: storeId,
    created_at: project.createdAt.toISOString(),
  };
}
