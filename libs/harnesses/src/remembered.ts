import { statSync } from 'node:fs';

const KEPT = 64;

/** Asks `lookUp` once for each transcript, or while its answer is not `final`, each time that the file has grown. */
export function remembered<Answer extends { final: boolean }>(
  lookUp: (path: string) => Answer,
): (path: string) => Answer {
  const known = new Map<string, { answer: Answer; size?: number }>();
  return (path) => {
    const last = known.get(path);
    if (last?.answer.final) return last.answer;
    const size = statSync(path, { throwIfNoEntry: false })?.size;
    if (last && last.size === size) return last.answer;
    if (known.size >= KEPT) known.clear();
    const answer = lookUp(path);
    known.set(path, { answer, size });
    return answer;
  };
}
