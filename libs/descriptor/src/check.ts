// What is wrong with a descriptor's content, in words that repeat no value.
import type { z } from 'zod';
import { Descriptor } from '#libs/contract';
import { findSecrets } from '#libs/redaction';
import { nearMiss } from './fields.js';
import type { Fault, Path } from './syntax.js';
import { nearest, type Tree } from './tree.js';

const KINDS: Record<string, string> = {
  array: 'a list',
  boolean: 'true or false',
  object: 'a map of keys and values',
  string: 'text',
};

/** For the issues to which the contract gives no words of its own. */
const inPlainWords: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code !== 'invalid_type') return undefined;
  const kind = KINDS[issue.expected] ?? `a ${issue.expected}`;
  if (issue.input === null) return `is empty, and must be ${kind}`;
  return `must be ${kind}${kind === 'text' && typeof issue.input !== 'object' ? '. Put it in quotes' : ''}`;
};

/** A secret that is pasted between braces reads as a key, so only what looks like a field is named. */
function unknownKey(tree: Tree, path: Path, key: string): Fault {
  const { keyOffset = 0, value } = nearest(tree, [...path, key]);
  const meant = nearMiss(path, key);
  const isNamed = meant !== undefined || (value !== null && /^[a-z_]{1,24}$/.test(key));
  const cause = `unknown key${isNamed ? ` ${JSON.stringify(key)}` : ''}${meant ? `. Did you mean ${meant}?` : ''}`;
  return { offset: keyOffset, path, cause };
}

function faultsOf(tree: Tree, issue: z.core.$ZodIssue): Fault[] {
  const path = issue.path as Path;
  if (issue.code === 'unrecognized_keys') return issue.keys.map((key) => unknownKey(tree, path, key));
  const found = nearest(tree, path);
  const isMissing = path.length > 0 && found === nearest(tree, path.slice(0, -1));
  if (isMissing) return [{ offset: found.offset, path, cause: 'is required' }];
  // It has been refused already.
  if (found.value === undefined) return [];
  const isQuotedNumber = typeof found.value === 'string' && /^\d+$/.test(found.value);
  const hint = isQuotedNumber && /^must be (a whole number|\d+)$/.test(issue.message) ? ', with no quotes' : '';
  return [{ offset: found.offset, path, cause: issue.message + hint }];
}

/** The server looks too. Here it keeps the secret off the network, and out of a diff. */
function secretsIn({ value, offset, children }: Tree, path: Path): Fault[] {
  if (children) return [...children].flatMap(([step, child]) => secretsIn(child, [...path, step]));
  if (typeof value !== 'string' || findSecrets(value).length === 0) return [];
  const cause = 'looks like it holds a secret. Store that with `carryover secret set`, and refer to it by name';
  return [{ offset, path, cause }];
}

export function checkContent(tree: Tree): Fault[] {
  if (!tree.children || Array.isArray(tree.value))
    return [{ offset: tree.offset, path: [], cause: 'must be a map of keys and values, such as `schema_version: 1`' }];
  // The contract stops at a command or an oversized descriptor, so its second stage is also run by itself.
  const issues = [Descriptor, Descriptor.out].flatMap(
    (schema) => schema.safeParse(tree.value, { error: inPlainWords }).error?.issues ?? [],
  );
  return [...issues.flatMap((issue) => faultsOf(tree, issue)), ...secretsIn(tree, [])];
}
