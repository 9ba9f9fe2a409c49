// For values that no route's schema has seen: those from other modules, and those that we put together.
import { z } from 'zod';
import { MemoryContent, MemoryPath } from '#libs/contract';
import { invalid } from '#libs/platform';

const WithPath = z.object({ path: MemoryPath });
const WithContent = z.object({ content: MemoryContent });

export function checked<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const result = schema.safeParse(input);
  if (!result.success) throw invalid(result.error.issues);
  return result.data;
}

export const checkedPath = (path: string): string => checked(WithPath, { path }).path;
export const checkedContent = (content: string): string => checked(WithContent, { content }).content;
