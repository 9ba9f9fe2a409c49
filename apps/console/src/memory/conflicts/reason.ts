import type { MemoryConflict } from '#libs/contract';

export function reasonFor({ reason, memory_id }: MemoryConflict): string {
  if (reason === 'path_taken') return 'Another memory had the path';
  return memory_id ? 'The memory had changed since' : 'The memory was deleted or moved';
}
