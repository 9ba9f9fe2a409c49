import { AppError } from '#libs/platform';
import { findSecrets } from '#libs/redaction';
import type { Memory, MemoryHead } from './memories.repository.js';

const SECRETS_SHOWN = 5;

const keptAs = (conflictId?: string): string => (conflictId ? ` Your text is kept as conflict ${conflictId}.` : '');

export function preconditionFailed(current: MemoryHead | undefined, conflictId?: string): AppError {
  const cause = current ? 'The memory has changed since it was read.' : 'There is no memory at this path any more.';
  return new AppError('memory_precondition_failed', {
    message: cause + keptAs(conflictId),
    details: {
      conflict_id: conflictId ?? null,
      current_content_sha256: current?.contentSha256 ?? null,
      current_memory_version_id: current?.versionId ?? null,
    },
  });
}

export function pathConflict(other: MemoryHead, conflictId?: string): AppError {
  return new AppError('memory_path_conflict', {
    message: `The memory at ${other.path} is in the way of this path.${keptAs(conflictId)}`,
    fields: { conflicting_path: other.path, conflicting_memory_id: other.id },
    details: { conflict_id: conflictId ?? null },
  });
}

/** The same whether the session is private, unknown, or has written nothing. */
export function nothingWritten(): AppError {
  return new AppError('not_found', { message: 'No version of a memory names this session.' });
}

/** Names the kind and the line, and never the secret. One that is `stored` already has been let in. */
export function refuseSecrets(path: string, content: string, stored?: Pick<Memory, 'path' | 'content'>): void {
  if (findSecrets(path, stored?.path).length > 0) {
    throw new AppError('secret_detected', { message: 'Nothing was saved, because the path holds a secret.' });
  }
  const secrets = findSecrets(content, stored?.content).slice(0, SECRETS_SHOWN);
  if (secrets.length === 0) return;
  const places = secrets.map(({ line, kind }) => `line ${line} (${kind})`).join(', ');
  throw new AppError('secret_detected', {
    message: `Nothing was saved, because the content holds a secret: ${places}. Say where it is kept instead.`,
    details: { secrets },
  });
}
