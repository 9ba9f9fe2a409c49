// Apart from the schemas, since the hook must do without zod.
export const HARNESSES = [
  'claude-code',
  'codex',
  'gemini-cli',
  'opencode',
  'pi',
  'cursor',
  'opensre',
  'penguin',
] as const;
