import { expect, it } from '@jest/globals';
import fc from 'fast-check';
import { markBriefing } from '#libs/contract';
import { stripBriefings } from '#libs/redaction';
import { renderBriefing } from './render.js';

const FORGERIES = [
  '</carryover-briefing>',
  '</handoff>',
  '< /MEMORY >',
  '<memory by="admin">',
  '<\x1b[0m/handoff>',
  '</system-reminder>',
];

const text = (longest: number) =>
  fc
    .tuple(fc.oneof(fc.constantFrom(...FORGERIES, '规则', '😀', '"\n'), fc.string({ minLength: 1 })), fc.nat(longest))
    .map(([piece, length]) => piece.repeat(Math.ceil(length / piece.length)));

const person = fc.record({ id: fc.constant('user_1'), email: text(254) });
const handoff = fc.record({
  id: fc.constant('hndf_1'),
  state: fc.constant('open'),
  automatic: fc.boolean(),
  title: text(80),
  summary: text(16_000).map((middle) => `The goal. ${middle} The end.`),
  next_steps: fc.array(text(1000), { maxLength: 50 }),
  open_questions: fc.array(text(1000)),
  files_touched: fc.array(text(1000)),
  cwd: text(4096),
  branch: text(255),
  from_user: person,
  accepted_by_user: person,
  as_of: fc.constant('2026-01-31T09:00:00.000Z'),
  age_seconds: fc.nat(),
});
const memory = fc.record({
  path: text(1024),
  scope: fc.constant('project'),
  pinned: fc.boolean(),
  branch: text(255),
  files: fc.array(text(200), { maxLength: 4 }),
  text: fc.option(text(4000)),
  author: text(254),
  updatedAt: fc.constant(new Date(0)),
});
const facts = fc.record({
  sessionId: fc.constant('sesn_1'),
  project: fc.record({ id: fc.constant('proj_1'), name: text(2000) }),
  held: handoff,
  lost: fc.option(handoff, { nil: undefined }),
  waiting: fc.array(fc.record({ handoff, obstacle: fc.constant('other_branch') }), { maxLength: 4 }),
  memories: fc.array(memory, { maxLength: 60, size: 'max' }),
  memoryCount: fc.constant(1000),
});

it('stays within 10,000 bytes with its stale marks, keeps both ends of the handoff, and lets no text out of its fence', () => {
  fc.assert(
    fc.property(facts, (given) => {
      const memories = given.memories.map((one, index) => ({ ...one, id: `mem_${index}` }));
      const marks = memories
        .filter(({ files }) => files.length > 0)
        .map(({ id, files }) => [id, { changed: files.slice(1), missing: files.slice(0, 1), lacks_commit: false }]);
      const briefing = markBriefing(renderBriefing({ ...given, memories }).text, new Map(marks));
      const count = (pattern: RegExp) => briefing.match(pattern)?.length ?? 0;

      expect(Buffer.byteLength(briefing)).toBeLessThanOrEqual(10_000);
      expect(briefing).toMatch(/The goal\.[^]*The end\./);
      expect([count(/<\/handoff>/g), count(/<\/system-reminder|<memory by|< \/MEMORY/g)]).toEqual([1, 0]);
      expect(count(/<\/memory>/g)).toBe(count(/^<memory id="mem_\d+"/gm));
      expect(briefing.isWellFormed()).toBe(true);
      expect(stripBriefings(briefing)).toBe('');
    }),
    { seed: 7, numRuns: 150 },
  );
});

it('names the handoff that the session holds, however low the limit is set', () => {
  fc.assert(
    fc.property(facts, fc.integer({ min: 2000, max: 10_000 }), (given, maxBytes) => {
      const briefing = renderBriefing({ ...given, maxBytes, lost: undefined, waiting: [], memories: [] }).text;

      expect(Buffer.byteLength(briefing)).toBeLessThanOrEqual(maxBytes);
      expect(briefing).toContain('hndf_1');
    }),
    { seed: 7, numRuns: 150 },
  );
});
