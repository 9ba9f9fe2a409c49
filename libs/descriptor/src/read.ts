import { LineCounter } from 'yaml';
import { Descriptor } from '#libs/contract';
import { checkContent } from './check.js';
import { knownPart } from './fields.js';
import { FatalFault, parseSyntax, type Fault } from './syntax.js';
import { nearest, treeOf, type Tree } from './tree.js';

/** Room for comments and indentation around the largest descriptor. */
export const MOST_FILE_BYTES = 256 * 1024;

export interface Problem {
  line: number;
  column: number;
  /** As in `models.0.id`. Null for the file as a whole. */
  field: string | null;
  cause: string;
}

export interface Reading {
  descriptor: Descriptor;
  /** Finds the lines that a refusal by the server is about. It gives none if that names no field. */
  locate(refusal: string): Problem[];
}

/** The server lists its objections as `descriptor.list.0.field: cause; descriptor.field: cause`. */
const OBJECTION = /(?:^|; )descriptor((?:\.\w+)*): (.*?)(?=; descriptor[.:]|$)/g;

function objectionsIn(refusal: string, tree: Tree): Fault[] {
  return [...refusal.matchAll(OBJECTION)].map(([, field = '', cause = '']) => {
    const steps = field.split('.').slice(1);
    const path = steps.map((step) => (/^\d+$/.test(step) ? Number(step) : step));
    return { offset: nearest(tree, path).offset, path, cause };
  });
}

/** In the order of the file. Of faults with the same `identity`, the first stands for all. */
function problemsOf(text: string, faults: Fault[], identity: (problem: Problem) => unknown): Problem[] {
  const lines = new LineCounter();
  lines.addNewLine(0);
  for (const { index } of text.matchAll(/\n/g)) lines.addNewLine(index + 1);
  const problems = new Map<unknown, Problem>();
  for (const { offset, path, cause } of faults.toSorted((a, b) => a.offset - b.offset)) {
    const { line, col: column } = lines.linePos(offset);
    const problem = { line, column, field: knownPart(path).join('.') || null, cause };
    if (!problems.has(identity(problem))) problems.set(identity(problem), problem);
  }
  return [...problems.values()];
}

const byLine = ({ line }: Problem): number => line;
const byPlace = ({ line, column, field }: Problem): string => [line, column, field].join();

function read(text: string): Reading | { problems: Problem[] } {
  const syntax = parseSyntax(text);
  if ('faults' in syntax) return { problems: problemsOf(text, syntax.faults, byLine) };
  const { tree, faults } = treeOf(syntax.root);
  const problems = problemsOf(text, [...faults, ...(tree.value === undefined ? [] : checkContent(tree))], byPlace);
  if (problems.length > 0) return { problems };
  return {
    descriptor: Descriptor.parse(tree.value),
    locate: (refusal) => problemsOf(text, objectionsIn(refusal, tree), byPlace),
  };
}

/** Reads YAML, and so JSON too. No problem repeats a value. */
export function readDescriptor(saved: string): Reading | { problems: Problem[] } {
  const text = saved.replace(/\r\n?/g, '\n');
  try {
    return read(text);
  } catch (error) {
    if (!(error instanceof FatalFault)) throw error;
    return { problems: problemsOf(text, [{ offset: error.offset, path: [], cause: error.message }], byLine) };
  }
}

export const describeProblem = (file: string, { line, column, field, cause }: Problem): string =>
  `${file}:${line}:${column}: ${field ? `${field}: ` : ''}${cause}`;
