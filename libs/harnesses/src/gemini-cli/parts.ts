import { type Fields, fieldsOf, itemsOf, stringOf } from '../values.js';

/** What hooks have added: a briefing, for one. */
const HOOK_CONTEXT = /^\s*<hook_context>.*?<\/hook_context>\s*/s;

export function partsOf(content: unknown): Fields[] {
  const parts = Array.isArray(content) ? itemsOf(content) : [content];
  return parts.map((part) => (typeof part === 'string' ? { text: part } : fieldsOf(part)));
}

export const withoutHookContext = (text: string): string => text.replace(HOOK_CONTEXT, '');

/** Pictures and documents are named, not sent: they cannot be redacted. */
export function textOf(content: unknown): string {
  const texts = partsOf(content).map(({ text, inlineData, fileData }) =>
    inlineData || fileData ? '[file]' : withoutHookContext(stringOf(text) ?? ''),
  );
  return texts.filter(Boolean).join('\n');
}
