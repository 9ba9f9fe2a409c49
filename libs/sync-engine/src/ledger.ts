import type { BatchResult, BatchWrite } from '#libs/contract';
import type { Base, Remote, Step } from './plan.js';

export type Upload = Extract<Step, { type: 'put' | 'delete' }>;

/** The guarded write for a step. `content` is the text of a put. */
export function writeOf(step: Upload, content = ''): BatchWrite {
  if (step.type === 'delete')
    return { op: 'delete', memory_id: step.remote.id, base_version_id: step.remote.versionId };
  const { id, versionId } = step.base ?? {};
  return {
    op: 'put',
    path: step.local.path,
    content,
    ...(id && versionId && { memory_id: id, base_version_id: versionId }),
  };
}

/** The base, as the steps that are taken change it. */
export class Ledger {
  private readonly entries: Map<string, Base>;

  constructor(base: readonly Base[] = []) {
    this.entries = new Map(base.map((entry) => [entry.path, entry]));
  }

  get base(): Base[] {
    return [...this.entries.values()];
  }

  get size(): number {
    return this.entries.size;
  }

  find(path: string): Base | undefined {
    return this.entries.get(path);
  }

  /** For a text that the server may no longer have. Its file counts as changed, and so is sent again. */
  doubt(entry: Base): void {
    this.replace(entry, { ...entry, sha: '' });
  }

  /** For a step that needs no answer from the server, once it has been taken. */
  taken(step: Exclude<Step, Upload>): void {
    this.replace(step.base, 'remote' in step ? baseOf(step.remote) : undefined);
  }

  answered(step: Upload, { status, memory }: BatchResult): void {
    if (status === 'rejected') return;
    if (step.type === 'delete') return this.replace(step.base, undefined);
    const { path, sha } = step.local;
    // After a merge, a conflict or another's move, the file is still built on the old version, until that has been pulled.
    // Were its base moved on now, its next edit would undo what the other side did.
    const ids =
      status !== 'conflict' && memory?.content_sha256 === sha && memory.path === path
        ? { id: memory.id, versionId: memory.memory_version_id }
        : { id: step.base?.id ?? null, versionId: step.base?.versionId ?? null };
    this.replace(step.base, { ...ids, path, sha });
  }

  private replace(old: Base | undefined, next: Base | undefined): void {
    if (old && this.entries.get(old.path) === old) this.entries.delete(old.path);
    if (next) this.entries.set(next.path, next);
  }
}

function baseOf({ id, path, versionId, sha }: Remote): Base {
  return { id, path, versionId, sha };
}
