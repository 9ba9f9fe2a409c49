import type { Handoff } from '#libs/contract';
import type { Address } from './recipient-fields.js';

/** Each list is text, with an item on each line. */
export interface Draft extends Address {
  project: string;
  summary: string;
  steps: string;
  questions: string;
  files: string;
}

export const BLANK: Draft = { to: '', harness: '', project: '', summary: '', steps: '', questions: '', files: '' };

export function draftFrom(baton: Handoff | undefined): Draft {
  if (!baton) return BLANK;
  return {
    ...BLANK,
    // A written handoff takes its title from how its summary starts.
    summary: baton.summary.replace(/^\*\*Goal:\*\*\s*/, ''),
    steps: baton.next_steps.join('\n'),
    questions: baton.open_questions.join('\n'),
    files: baton.files_touched.join('\n'),
  };
}
