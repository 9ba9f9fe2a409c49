// What a sync shows and asks while it runs. All of it goes to standard error.
import type { MassDelete, Progress } from '#libs/sync-engine';
import { warn } from '../output.js';
import { ProgressLine } from '../progress-line.js';
import { confirm } from '../prompt.js';
import { listed } from './describe.js';

export function progressLine(): (progress: Progress) => void {
  const line = new ProgressLine();
  return ({ action, done, total }) => {
    if (done === total) line.clear();
    else line.show(`${action === 'upload' ? 'Uploading' : 'Downloading'} ${done} of ${total}`);
  };
}

/** Asks on a terminal if given a `signal` to stop by, and otherwise refuses. A refusal stands for the same files. */
export function massDeleteQuestion(signal?: AbortSignal): (question: MassDelete) => Promise<boolean> {
  const refused = new Set<string>();
  return async ({ from, paths, total }) => {
    if (paths.every((path) => refused.has(from + path))) return false;
    const question = `This would delete ${paths.length} of ${total} files from the ${from}`;
    if (signal && process.stdin.isTTY && process.stderr.isTTY) {
      warn([`${question}:`, ...listed(paths)].join('\n'));
      if (await confirm('Go ahead?', signal)) return true;
    } else {
      warn(`${question}. To allow that, add --allow-mass-delete.`);
    }
    for (const path of paths) refused.add(from + path);
    return false;
  };
}
