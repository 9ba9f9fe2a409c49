import { tokenize } from '../text/tokenizer.js';
import type { Counts } from './postings.js';

export interface SearchDocument {
  /** The memory, handoff or session that it is of. */
  subjectId: string;
  /** Which of its subject's documents it is. */
  part: number;
  turn?: number | null;
  path?: string | null;
  title?: string | null;
  text: string;
  /** Who wrote it. */
  memberId: string;
  projectId?: string | null;
  harness?: string | null;
  branch?: string | null;
  tier?: string | null;
  tags?: string[];
  expiresAt?: Date | null;
  updatedAt: Date;
}

/** A word of the path or title counts as this many of the text. */
export const HEADING_WEIGHT = 2;

export const headingOf = ({ path, title }: Pick<SearchDocument, 'path' | 'title'>): string =>
  `${path ?? ''}\n${title ?? ''}`;

export function countTerms(document: SearchDocument): Counts {
  const frequencies = new Map<string, number>();
  let length = 0;
  const add = (text: string, weight: number): void => {
    for (const { term, kind } of tokenize(text)) {
      frequencies.set(term, (frequencies.get(term) ?? 0) + weight);
      if (kind === 'word') length += 1;
    }
  };
  add(headingOf(document), HEADING_WEIGHT);
  add(document.text, 1);
  return { frequencies, length };
}
