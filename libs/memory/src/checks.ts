// For values that no route's schema has seen: those from other modules, and those that we put together.
import { z } from 'zod';
import { MemoryContent, MemoryPath } from '#libs/contract';
import { parse } from '#libs/platform';

const WithPath = z.object({ path: MemoryPath });
const WithContent = z.object({ content: MemoryContent });

export const checkedPath = (path: string): string => parse(WithPath, { path }).path;
export const checkedContent = (content: string): string => parse(WithContent, { content }).content;
