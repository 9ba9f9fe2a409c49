import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, it } from '@jest/globals';
import { z } from 'zod';
import { breakingChanges } from './breaking.js';
import { checkSnapshots } from './snapshot.js';

const text = z.string();
const named = z.object({ name: text });
const kind = (type: string, fields = {}) => z.object({ type: z.literal(type), ...fields });

function changes(io: 'input' | 'output', before: z.ZodType, after: z.ZodType) {
  const surfaceOf = (schema: z.ZodType) => {
    const whole = z.toJSONSchema(z.object({ it: schema }), { io, reused: 'ref' });
    return { entries: { call: { [io]: whole.properties!.it } }, definitions: whole.$defs };
  };
  return breakingChanges(surfaceOf(before), surfaceOf(after)).map((fault) => fault.replace(`call: ${io}`, '').trim());
}

describe('what is taken', () => {
  it.each([
    ['.name was removed', named, z.object({})],
    ['.name is now required', named.partial(), named],
    ['.age is now required', named, named.extend({ age: z.int() })],
    ['.name no longer takes string', named, z.object({ name: z.int() })],
    ['no longer takes null', text.nullable(), text],
    ['no longer takes number', z.number(), z.int()],
    ['no longer takes "b"', z.enum(['a', 'b']), z.enum(['a', 'c'])],
    ['now takes only certain values', text, z.enum(['a'])],
    ['has a tighter maxLength', text.max(9), text.max(8)],
    ['has a tighter minItems', z.array(text), z.array(text).min(1)],
    ['has a tighter pattern', text, text.regex(/a/)],
    ['now refuses unknown fields', named, named.strict()],
    ['no longer defaults to "a"', text.default('a'), text.default('b')],
    ['[].name was removed', z.array(named), z.array(z.object({}))],
    ['.* no longer takes string', z.record(text, text), z.record(text, z.int())],
    ['.type no longer takes "b"', z.union([kind('a'), kind('b')]), z.union([kind('a'), kind('c')])],
    [
      '.name was removed',
      z.union([kind('a'), kind('b', named.shape)]),
      z.union([kind('b'), kind('a', { name: text.optional() })]),
    ],
  ])('breaks when it %s', (fault, before, after) => {
    expect(changes('input', before, after)).toEqual([fault]);
  });

  it.each([
    ['an optional field', named, named.extend({ age: z.int().optional() })],
    ['leave to omit a field', named, named.partial()],
    ['a value', z.enum(['a']), z.enum(['a', 'b'])],
    ['a type', text, z.union([z.int(), text])],
    ['fractions', z.int(), z.number()],
    ['room', text.min(2).max(8), text.min(1).max(9)],
    ['a kind', z.union([kind('a'), kind('b')]), z.union([kind('c'), kind('b'), kind('a')])],
  ])('may gain %s', (_, before, after) => {
    expect(changes('input', before, after)).toEqual([]);
  });
});

describe('what is given', () => {
  it.each([
    ['.name was removed', named, z.object({})],
    ['.name may now be missing', named, named.partial()],
    ['was string, and may now be null', text, text.nullable()],
    ['was string, and may now be integer', text, z.int()],
    ['was string, and may now be anything', text, z.unknown()],
    ['.type is no longer "a"', kind('a'), kind('b')],
    ['.type is no longer "a"', kind('a').nullable(), kind('b').nullable()],
    ['[].name was removed', z.array(named), z.array(z.object({}))],
    ['.name was removed', z.union([kind('a'), kind('b', named.shape)]), z.union([kind('a'), kind('b')])],
  ])('breaks when it %s', (fault, before, after) => {
    expect(changes('output', before, after)).toEqual([fault]);
  });

  it.each([
    ['a field', named, named.extend({ age: z.int() })],
    ['certainty', named.partial().nullable(), named],
    ['a value', z.enum(['a']), z.enum(['a', 'b'])],
    ['a kind', z.union([kind('a'), kind('b')]), z.union([kind('a'), kind('b'), kind('c', named.shape)])],
  ])('may gain %s', (_, before, after) => {
    expect(changes('output', before, after)).toEqual([]);
  });

  it('is followed through a schema that holds itself', () => {
    const treeOf = (leaf: z.ZodType) => {
      const tree = z.object({ leaf, children: z.lazy(() => z.array(tree)) });
      return tree;
    };

    expect(changes('output', treeOf(text), treeOf(text))).toEqual([]);
    expect(changes('output', treeOf(text), treeOf(z.int()))).toContain('.leaf was string, and may now be integer');
  });
});

it('refreshes the snapshots with additions, and none of them if anything was removed', () => {
  const folder = mkdtempSync(join(tmpdir(), 'carryover-snapshots-'));
  const having = (...names: string[]) => ({ entries: Object.fromEntries(names.map((name) => [name, {}])) });
  const saved = () => JSON.parse(readFileSync(join(folder, 'cli.json'), 'utf8'));
  const refresh = { refresh: true };
  try {
    checkSnapshots(folder, { cli: having('a'), mcp: having('b') }, refresh);

    expect(checkSnapshots(folder, { cli: having('a', 'c'), mcp: having('b') })).toEqual([]);
    expect(checkSnapshots(folder, { cli: having('a', 'c'), mcp: having() }, refresh)).toEqual(['b was removed']);
    expect(saved()).toEqual(having('a'));

    expect(checkSnapshots(folder, { cli: having('a', 'c'), mcp: having('b') }, refresh)).toEqual([]);
    expect(saved()).toEqual(having('a', 'c'));
  } finally {
    rmSync(folder, { recursive: true });
  }
});
