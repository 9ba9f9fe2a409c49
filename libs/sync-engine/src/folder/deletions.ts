import { setTimeout as sleep } from 'node:timers/promises';
import { isMassDelete } from '../files.js';
import { vacates, type Step } from '../plan.js';
import type { MassDelete } from './options.js';
import type { WorkingCopy } from './working-copy.js';

const SECOND_LOOK_MS = 1000;

const TOO_MANY = {
  store: 'Its file has gone, with too many others to delete them from the store unasked.',
  folder: 'It has left the store, with too many others to remove their files unasked.',
};

/** Not for a memory that has only moved, nor for a new file that makes way for one. */
export function isRemoval(step: Step, { mirror }: WorkingCopy): boolean {
  return step.type === 'drop' && step.base.id !== null && !mirror.find(step.base);
}

/** What stands between a missing file or memory and its deletion on the other side, for one pass. */
export class DeletionGuard {
  private readonly missedBefore = new Set<string>();
  private readonly answered = new Set<string>();

  constructor(private readonly copy: WorkingCopy) {}

  /** A file that seems deleted or moved may be one that an editor is saving. */
  needsSecondLook(step: Step): boolean {
    return vacates(step) && !this.missedBefore.has(step.base.path);
  }

  async waitForSecondLook(steps: Step[], signal?: AbortSignal): Promise<void> {
    for (const step of steps.filter(vacates)) this.missedBefore.add(step.base.path);
    await sleep(this.copy.options.secondLookMs ?? SECOND_LOOK_MS, undefined, { signal });
  }

  /** The deletions among `steps` that are too many to make unasked, or were so once and have been refused. */
  private questionsAbout(steps: Step[]): MassDelete[] {
    const total = this.copy.ledger.size;
    const pathsOf = (some: Step[]): string[] => some.flatMap(({ base }) => base?.path ?? []);
    const questions: MassDelete[] = [
      { from: 'store', total, paths: pathsOf(steps.filter(({ type }) => type === 'delete')) },
      { from: 'folder', total, paths: pathsOf(steps.filter((step) => isRemoval(step, this.copy))) },
    ];
    return questions.filter(
      ({ paths }) => isMassDelete(paths.length, total) || paths.some((path) => this.copy.refused.has(path)),
    );
  }

  /** Asks what has not been answered, and notes each refusal. True if it asked, which may have taken long. */
  async ask(steps: Step[], failures: Map<string, string>): Promise<boolean> {
    const open = this.questionsAbout(steps).filter(({ paths }) => paths.some((path) => !this.answered.has(path)));
    for (const question of open) {
      const isAllowed = (await this.copy.options.confirm?.(question)) ?? false;
      if (!isAllowed) this.copy.refused = new Set([...this.copy.refused, ...question.paths]);
      for (const path of question.paths) {
        this.answered.add(path);
        if (!isAllowed) failures.set(path, TOO_MANY[question.from]);
      }
    }
    return open.length > 0;
  }

  /** Forgets each refusal whose deletion is not among the `steps` that are left. */
  settle(steps: Step[]): void {
    const paths = steps.flatMap((step) => (step.type === 'delete' || step.type === 'drop' ? step.base.path : []));
    this.copy.refused = new Set(paths.filter((path) => this.copy.refused.has(path)));
  }
}
