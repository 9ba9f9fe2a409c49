import { z } from 'zod';
import { label, list, text } from './common.js';
import { LIMITS } from './limits.js';

const filePath = z.string().min(1).describe('Absolute, or from the working directory.');
const searched = z.string().optional().describe('Where to search. By default, the working directory.');

/** The tools that a runner executes, with the inputs that the official worker takes too. */
export const RUNNER_TOOLS = {
  bash: {
    effect: 'writes',
    description:
      'Runs a command in a bash shell, which keeps its directory and variables between calls. It has no terminal and no input.',
    input: z.object({
      command: z.string().optional(),
      restart: z.boolean().optional().describe('Start a fresh shell, in the working directory.'),
      timeout_ms: z.int().optional().describe('Two minutes by default, and five at most.'),
    }),
  },
  read: {
    effect: 'reads',
    description: 'Gives the text of a file.',
    input: z.object({
      file_path: filePath,
      view_range: z
        .array(z.int())
        .optional()
        .describe('The first and the last line, counted from 1. A last of -1 is the end.'),
    }),
  },
  write: {
    effect: 'writes',
    description: 'Creates a file, with its folders, or replaces the whole of one.',
    input: z.object({ file_path: filePath, content: z.string() }),
  },
  edit: {
    effect: 'writes',
    description: 'Replaces exact text in a file. The text must occur once, unless replace_all is set.',
    input: z.object({
      file_path: filePath,
      old_string: z.string(),
      new_string: z.string(),
      replace_all: z.boolean().optional(),
    }),
  },
  glob: {
    effect: 'reads',
    description: 'Lists the files whose paths match a pattern, such as src/**/*.ts.',
    input: z.object({ pattern: z.string().min(1), path: searched }),
  },
  grep: {
    effect: 'reads',
    description: 'Gives the lines that match a regular expression, each with its file and number.',
    input: z.object({ pattern: z.string().min(1), path: searched }),
  },
} as const;
export type RunnerToolName = keyof typeof RUNNER_TOOLS;

/** The tools that are about the conversation itself. No approval mode holds them back. */
export const LOOP_TOOLS = {
  ask_user: {
    description:
      'Asks the person a question, and waits for the answer. Use it only for what you cannot find out yourself.',
    input: z.object({
      question: text(4000).min(1),
      options: list(label(), 10).optional().describe('Likely answers. The person may give another.'),
    }),
  },
  set_context: {
    description:
      'Keeps a fact for the rest of this session, also after it is compacted or resumed. With no value, drops it.',
    input: z.object({ key: label(LIMITS.metadataKey), value: text(LIMITS.contextValue).optional() }),
  },
  update_plan: {
    description: 'Sets the whole plan for work of several steps. What is not completed goes into the handoff.',
    input: z.object({
      plan: list(
        z.object({ step: text(LIMITS.handoffItem), status: z.enum(['pending', 'in_progress', 'completed']) }),
        LIMITS.handoffItems,
      ),
    }),
  },
} as const;
