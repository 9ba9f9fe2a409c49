import { bytesForMark } from '#libs/contract';
import { fence, inertLine } from '../fence.js';
import { costOf, linesWithin } from './budget.js';

export interface BriefedMemory {
  id: string;
  path: string;
  scope: 'project' | 'shared' | 'attached';
  pinned: boolean;
  branch: string | null;
  files: string[];
  /** Null if it is too large to be worth loading. */
  text: string | null;
  author: string;
  updatedAt: Date;
}

const HEADING = '## Memory';
const INDEX_HEADING = '## More memory\nThese did not fit. Read one by its id with `read_memory`.';
const moreLine = (count: number): string => `And ${count} more, which \`search_memory\` finds.`;

/** Shows whole memories, best first, for as long as that leaves room to list the rest by id. */
export function memorySections<Memory extends BriefedMemory>(
  memories: Memory[],
  total: number,
  bytes: number,
): { sections: string[]; whole: Memory[] } {
  const room = bytes - costOf(HEADING) - costOf(INDEX_HEADING) - costOf(moreLine(total));
  if (room <= 0) return { sections: [], whole: [] };
  let spent = 0;
  let indexCost = memories.reduce((sum, memory) => sum + costOf(indexLine(memory)), 0);
  const shown: string[] = [];
  const whole: Memory[] = [];
  const left: BriefedMemory[] = [];
  for (const memory of memories) {
    const block = memory.text === null ? undefined : wholeMemory(memory, memory.text);
    const cost = costOf(block ?? '') + bytesForMark(memory.files);
    const indexWithout = indexCost - costOf(indexLine(memory));
    // A large store must not turn the briefing into a list of ids, so the index is promised only a share.
    if (block && spent + cost + Math.min(indexWithout, room * 0.4) <= room) {
      shown.push(block);
      whole.push(memory);
      spent += cost;
      indexCost = indexWithout;
    } else {
      left.push(memory);
    }
  }

  const listed = linesWithin(left.map(indexLine), room - spent);
  const unnamed = total - shown.length - listed.length;
  const index = [INDEX_HEADING, ...listed, ...(unnamed > 0 ? [moreLine(unnamed)] : [])];
  const sections = [...(shown.length > 0 ? [HEADING, ...shown] : []), ...(index.length > 1 ? [index.join('\n')] : [])];
  return { sections, whole };
}

function wholeMemory({ id, path, scope, pinned, branch, author, updatedAt }: BriefedMemory, text: string): string {
  const updated = updatedAt.toISOString().slice(0, 10);
  return fence('memory', { id, path, scope, pinned: pinned ? 'true' : null, branch, by: author, updated }, text);
}

function indexLine({ id, path, pinned }: BriefedMemory): string {
  return `- ${id} ${inertLine(path, 80)}${pinned ? ' (pinned)' : ''}`;
}
