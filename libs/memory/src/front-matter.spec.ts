import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { readNote } from './front-matter.js';

const PLAIN = {
  title: null,
  tier: 'semantic',
  pinned: false,
  tags: [],
  links: [],
  supersedes: [],
  files: [],
  commit: null,
  branch: null,
  expiresAt: null,
};
const NOTE = '---\ntitle: Deploys\ntier: procedural\npinned: true\ntags:\n  - ops\n  - ci\n---\nUse the script.';

const attributesOf = (yaml: string) => readNote(`---\n${yaml}\n---\nbody`).attributes;

describe('front matter', () => {
  it.each([
    ['as it is', NOTE],
    ['with a BOM', `\ufeff${NOTE}`],
    ['with CRLF', NOTE.replaceAll('\n', '\r\n')],
    ['with CR alone', NOTE.replaceAll('\n', '\r')],
    ['after blank lines', `\n \n${NOTE}`],
    ['with spaces at line ends', NOTE.replaceAll('\n', ' \t\n')],
    ['closed by dots', NOTE.replace('\n---\n', '\n...\n')],
    ['in capitals', NOTE.replace('tier: procedural', 'Tier: Procedural').replace('true', 'Yes')],
  ])('is read %s', (_, content) => {
    expect(readNote(content)).toEqual({
      attributes: { ...PLAIN, title: 'Deploys', tier: 'procedural', pinned: true, tags: ['ops', 'ci'] },
      body: 'Use the script.',
      keywords: ['ops', 'ci'],
    });
  });

  it.each([
    ['does not parse', '---\npinned: true\ntitle: a: b\n---\ntext'],
    ['repeats a key', '---\npinned: true\npinned: false\n---\ntext'],
    ['is never closed', '---\npinned: true\ntext'],
    ['is prose between two rules', '---\nJust a thought.\n---\ntext'],
    ['is a heading between two rules', '---\n# Thoughts\n---\ntext'],
    ['is not at the start', 'text\n---\npinned: true\n---\n'],
    ['is over the limit', `---\npinned: true\nx: ${'y'.repeat(9000)}\n---\ntext`],
    ['nests without end', `---\npinned: true\nx: ${'['.repeat(8000)}\n---\ntext`],
  ])('leaves a plain memory if it %s', (_, content) => {
    expect(readNote(content)).toEqual({ attributes: PLAIN, body: content, keywords: [] });
  });

  it.each([
    ['branch: 1.10', { branch: '1.10' }],
    ['title: 2026', { title: '2026' }],
    ['title: |\n  two\n  lines', { title: 'two lines' }],
    ['title: "a\\0b\\e\\ud83d"', { title: 'a b \ufffd' }],
    ['tags: a, b,a', { tags: ['a', 'b'] }],
    ['tags: ["a, b"]', { tags: ['a, b'] }],
    ['tags: [a, [b], {c: d}, ~]', { tags: ['a'] }],
    ['links: https://wiki.example/a,b', { links: ['https://wiki.example/a,b'] }],
    ['files: ./src/a.ts:42, src\\b.ts, /docs/, src//a.ts#L1-L9', { files: ['src/a.ts', 'src/b.ts', 'docs'] }],
    ['files: [../other/a.ts, a/../.., ., /, --all]', { files: ['--all'] }],
    ['commit: 1234E67', { commit: '1234e67' }],
    ...['main', 'abc12', '--output=abc1234', 'abc1234^'].map((commit) => [`commit: ${commit}`, {}]),
    ['expires: 2026-03-31', { expiresAt: new Date('2026-04-01T00:00Z') }],
    ['expiry: 2026-03-31 09:30', { expiresAt: new Date('2026-03-31T09:30Z') }],
    ['expires_at: "2026-03-31T09:30:00+02:00"', { expiresAt: new Date('2026-03-31T07:30Z') }],
    ...['2026-02-30', '01/02/2026', '2026-03-31T25:00', '7', 'soon'].map((time) => [`expires: ${time}`, {}]),
    ['title: {a: b}\ntier: urgent\npinned: maybe\nbranch: null\n__proto__: {pinned: true}', {}],
  ])('takes what makes sense of %j', (yaml, expected) => {
    expect(attributesOf(yaml)).toEqual({ ...PLAIN, ...expected });
  });

  it('never expands an alias', () => {
    const levels = Array.from({ length: 40 }, (_, n) => `l${n + 1}: &l${n + 1} [${`*l${n}, `.repeat(9)}]`);

    expect(attributesOf(`l0: &l0 x\n${levels.join('\n')}\ntags: *l40\npinned: true`)).toEqual({
      ...PLAIN,
      pinned: true,
    });
  });

  it('leaves the title to the opening heading when it has none', () => {
    expect(readNote('\ufeff# Deploys \r\ntext').attributes.title).toBe('Deploys');
    expect(readNote('---\ntier: working\n---\n\n## Deploys').attributes.title).toBe('Deploys');
    expect(readNote('Run:\n# a comment').attributes.title).toBeNull();
  });

  it('gives only text that can be stored, whatever it holds', () => {
    const unit = fc.constantFrom(
      ...'title: |tags: |"|\\0|\\ud83d|\\U00110000|[|]|{|&a |*a|!!binary |!!set |? |- |\n|  |%|x'.split('|'),
    );
    fc.assert(
      fc.property(fc.string({ unit }), (yaml) => {
        expect(JSON.stringify(readNote(`---\n${yaml}\n---\n`))).not.toMatch(/(?<!\\)\\u(?:0000|d83d)/);
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
