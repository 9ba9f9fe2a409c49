import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { CreateHandoff, NewEvent } from '#libs/contract';
import { reply, say, tool } from '../../../../test/support/agent.js';
import { composeBaton } from './compose.js';
import { advance, emptyNotes } from './work-notes.js';

const logged = (events) => events.flat().map((event, index) => ({ id: `sevt_${index}`, event: NewEvent.parse(event) }));
const batonOf = (...events) => composeBaton(advance(emptyNotes(), logged(events)), { root: '/home/dev/shop' });

const edit = (path: string, failed = false) => tool('Edit', { file_path: `/home/dev/shop/${path}` }, '', failed);
const passes = (command: string, output = '') => tool('Bash', { command }, output);
const fails = (command: string, output = '', code = 1) =>
  tool('Bash', { command }, `Exit code ${code}\n${output}`, true);
const summaryOf = (...events) => batonOf(say('Fix rounding'), ...events, reply('Done.')).summary;

describe('a baton', () => {
  it("reads like a colleague's note", () => {
    const baton = batonOf(
      say('hi'),
      reply('Hello! How can I help?'),
      say('Totals show as 50.9745 at checkout. Fix it.\nDo not change the API of cart.js.'),
      tool('TodoWrite', {
        todos: [
          { content: 'Reproduce with a test', status: 'completed' },
          { content: 'Round totals to cents', status: 'in_progress' },
          { content: 'Update the changelog', status: 'pending' },
        ],
      }),
      tool('Write', { file_path: '/tmp/scratch.js' }),
      edit('test/cart.test.js'),
      fails(
        'cd /home/dev/shop && npm test',
        '✓ sums\n✕ rounds to cents\n\nExpected: 50.97\nReceived: 50.9745\nTime: 1 s',
      ),
      reply('I reproduced it. Should I round each line, or only the total?'),
      say('only the total'),
      edit('src/cart.js'),
      reply('The total is now rounded half to even.\n\nDo you want `invoice.js` changed too?'),
      say('thanks'),
      reply("You're welcome! Anything else?"),
      {
        type: 'carryover.git_state',
        branch: 'discounts',
        commit: '9f2c41d7be0a55',
        subject: 'Add a rate',
        upstream: 'origin/discounts',
        uncommitted: [' M src/cart.js', '?? test/cart.test.js'],
        unpushed: ['9f2c41d Add a rate'],
      },
    );

    expect(baton.summary.split('\n')).toEqual([
      '**Goal:**',
      '> Totals show as 50.9745 at checkout. Fix it.',
      '> Do not change the API of cart.js.',
      '',
      '**Then asked:**',
      '- only the total (in answer to: Should I round each line, or only the total?)',
      '',
      '**Reported before the last request:**',
      '> The total is now rounded half to even.',
      '>',
      '> Do you want `invoice.js` changed too?',
      '',
      '**Last request:** thanks',
      '',
      "**Last reply:** You're welcome! Anything else?",
      '',
      '**Done (1 of 3 to-dos):**',
      '- Reproduce with a test',
      '',
      '**Failing:** `cd /home/dev/shop && npm test` (exit 1). Files were edited after this, and it was not run again.',
      '```',
      '✕ rounds to cents',
      'Expected: 50.97',
      'Received: 50.9745',
      '```',
      '',
      '**Git:** branch `discounts` at `9f2c41d7be` (Add a rate). Another checkout will not have:',
      '- 2 uncommitted files: `src/cart.js`, `test/cart.test.js` (new)',
      '- 1 commit not pushed to `origin/discounts`: 9f2c41d Add a rate',
    ]);
    expect(baton).toMatchObject({
      nextSteps: [
        'Round totals to cents (started)',
        'Run `npm test` again, to see whether the last edits fixed it.',
        'Update the changelog',
      ],
      openQuestions: ['Do you want `invoice.js` changed too?'],
      filesTouched: ['test/cart.test.js', 'src/cart.js', '/tmp/scratch.js'],
    });
  });

  it('says each thing once for a single turn', () => {
    expect(summaryOf()).toBe('**Goal:** Fix rounding\n\n**Last reply:** Done.');
  });

  it('keeps a plan that was only talked through, and then thanked for', () => {
    const { summary } = batonOf(
      say('How should we shard?'),
      reply('By tenant, since every key has it.'),
      say('thanks'),
      reply('Sure.'),
    );

    expect(summary).toContain('**Reported before the last request:** By tenant');
  });

  it('points back to the handoff that it was given, only if its session did nothing', () => {
    const context = { root: '/home/dev/shop', received: { id: 'hndf_1', goal: 'Shard the orders' } };
    const after = (...events) => composeBaton(advance(emptyNotes(), logged(events)), context).summary;

    expect(after(say('hi'), reply('Hello!'))).toContain('hndf_1. It did no work, so read that handoff');
    expect(after(say('continue'), edit('a.js'))).toContain('hndf_1.\n');
    expect(after(say('Explain the cart'), reply('It sums.'))).toContain('hndf_1.\n');
  });

  it('says what was running when a session was cut off', () => {
    const baton = batonOf(say('Upgrade the driver'), reply('I will migrate first.'), passes('npm run migrate')[0]);

    expect(baton.summary).toContain('**Last said, while still working:** I will migrate first.');
    expect(baton.summary).toContain('`npm run migrate` was started, and its outcome is unknown.');
    expect(baton.nextSteps).toEqual(['Finish the last request.']);
  });

  it('does not pass off a turn that the model failed as finished', () => {
    const baton = batonOf(say('Upgrade the driver'), reply('On it.'), edit('a.js'), { type: 'carryover.turn_ended' });

    expect(baton.summary).toContain('the last turn ended without a reply');
    expect(baton.nextSteps).toEqual(['Finish the last request.']);
  });

  it('does not urge on with what the person stopped', () => {
    expect(batonOf(say('Drop the tables'), { type: 'user.interrupt' }).nextSteps).toEqual([
      expect.stringMatching(/^Ask how/),
    ]);
  });

  it("counts a subagent's edits, but not its task, its reply or its to-dos", () => {
    const own = (event) => ({ ...event, subagent_id: 'a1' });
    const todos = tool('TodoWrite', { todos: [{ content: 'Its own step', status: 'pending' }] });

    expect(
      batonOf(say('Fix it'), reply('Done.'), [say('Search'), ...edit('a.js'), ...todos, reply('Found')].map(own)),
    ).toMatchObject({
      summary: '**Goal:** Fix it\n\n**Last reply:** Done.',
      nextSteps: [],
      filesTouched: ['a.js'],
    });
  });

  it('leaves out a file whose only edit failed', () => {
    expect(batonOf(say('x'), edit('a.js'), edit('a.js', true), edit('b.js', true)).filesTouched).toEqual(['a.js']);
  });

  it('keeps a file if one of two edits at once succeeds, whichever is answered first', () => {
    const [[first, failed], [second, succeeded]] = [edit('a.js', true), edit('a.js')];

    expect(batonOf(say('x'), first, second, failed, succeeded).filesTouched).toEqual(['a.js']);
    expect(batonOf(say('x'), first, second, succeeded, failed).filesTouched).toEqual(['a.js']);
  });

  it('gives a Windows path from the top of the checkout, in its own case', () => {
    const notes = advance(
      emptyNotes(),
      logged([say('x'), tool('Write', { file_path: 'C:\\Dev\\Shop\\src\\Cart.cs' })]),
    );

    expect(composeBaton(notes, { root: 'c:/dev/shop' }).filesTouched).toEqual(['src/Cart.cs']);
  });
});

describe('what is left to do', () => {
  it('follows tasks that are created, numbered by their result, updated and deleted', () => {
    const created = ['One', 'Two', 'Three', 'Four'].flatMap((subject, index) =>
      tool('TaskCreate', { subject }, `Task #${index + 1} created successfully: ${subject}`),
    );
    const updated = [
      ['1', 'completed'],
      ['2', 'deleted'],
      [4, 'in_progress'],
    ].flatMap(([taskId, status]) => tool('TaskUpdate', { taskId, status }));

    expect(batonOf(say('x'), created, updated).nextSteps).toEqual(['Four (started)', 'Three']);
  });

  it("comes from the reply's own list where there are no to-dos", () => {
    const text =
      'Done:\n- a helper\n\n**Next steps:**\n1. Migrate old orders\n   - in batches\n2. Tell billing\n\nThat is all.\n- stray';

    expect(batonOf(say('x'), reply(text)).nextSteps).toEqual(['Migrate old orders', 'Tell billing']);
  });

  it('includes a question that the person never answered, and none from code or small talk', () => {
    const [ask] = tool('AskUserQuestion', { questions: [{ question: 'Which region?' }] });

    expect(batonOf(say('x'), ask).openQuestions).toEqual(['Which region?']);
    expect(batonOf(say('x'), ask, say('Europe')).openQuestions).toEqual([]);
    expect(batonOf(say('x'), reply('```\nWHERE id = ?\n```\nIs there anything else?')).openQuestions).toEqual([]);
    expect(batonOf(say('x'), reply('修好了。要不要也改发票？')).openQuestions).toEqual(['要不要也改发票？']);
  });

  it.each([
    ['ask_user', { question: 'Which region?' }],
    ['ask_user', { questions: [{ question: 'Which region?' }] }],
    ['question', { questions: [{ question: 'Which region?' }] }],
  ])('includes a question that is asked with %s %j', (name, input) => {
    expect(batonOf(say('x'), tool(name, input)[0]).openQuestions).toEqual(['Which region?']);
  });
});

describe('a failing command', () => {
  it('is not reported as failing once it, or the whole suite, has passed', () => {
    expect(
      summaryOf(
        fails('npm test -- cart', 'boom'),
        edit('a.js'),
        passes('npm test 2>&1 | tail -5', '9 passed, 0 failed'),
      ),
    ).toMatch(/Done\.\n\n\*\*Passed:\*\* `npm test`, after failing earlier\.$/);
  });

  it('is still failing when only a part of the suite has passed', () => {
    expect(summaryOf(fails('npm test', 'boom'), passes('npm test -- cart'))).toContain('**Failing:** `npm test`');
  });

  it.each([
    ['cd api && npm test', 'cd web && npm test', ''],
    ['make test', 'make', ''],
    ['npm test', 'npm test', 'Command running in background with ID: b1'],
    ['npm test', 'npm test 2>&1 | head -3', 'PASS a.test.js'],
    ['npm test', 'npm test || true', ''],
  ])('such as `%s` is still failing after `%s` exits 0', (failing, later, output) => {
    expect(summaryOf(fails(failing, 'boom'), passes(later, output))).toContain(`**Failing:** \`${failing}\``);
  });

  it('has passed when it is run again in the same folder, spelled another way', () => {
    expect(
      summaryOf(fails('cd ./api/ && npm test', 'boom'), passes('cd "/home/dev/shop/api" && npm test')),
    ).not.toContain('Failing');
  });

  it.each([
    ['npm test', 'npm run test'],
    ['npm test', 'CI=1 timeout 120 npm test'],
    ['npm test', 'npm run build && npm test'],
    ['npm test', '# Once more\ncd /home/dev/shop\nnpm test'],
    ['npx jest', 'jest'],
  ])('such as `%s` has passed once %j has', (failing, later) => {
    expect(summaryOf(fails(failing, 'boom'), passes(later))).not.toContain('Failing');
  });

  it.each([
    ['node --test', 'node --test'],
    ['./run_tests.sh', './run_tests.sh'],
    ['npm run test-unit', 'npm run test-unit'],
    ['bash -c "npm test"', 'bash -c "npm test"'],
    ['cd api\nnpm test \\\n  --silent', 'cd api; npm test --silent'],
    ["cat > a.js <<'END'\nlet a;\nEND\nnpm test", 'npm test'],
  ])('such as %j is a check to get passing', (command, told) => {
    expect(batonOf(say('x'), fails(command, 'boom'), reply('No luck.')).nextSteps).toEqual([
      `Get \`${told}\` to pass.`,
    ]);
  });

  it.each([
    'npm install -D jest',
    'pip install pytest',
    'npx tsc --version',
    'git commit -m "Round; make test pass"',
    'python3 - <<END\nimport a; check = 1\nEND',
  ])('is not followed by a pass when %j, which checks nothing, exits 0', (command) => {
    expect(summaryOf(passes(command, '3 passed'))).toBe(summaryOf());
  });

  it('is not a test run in whose output grep found no failure', () => {
    expect(summaryOf(fails('npm test 2>&1 | grep -E "FAIL|Error"'))).toBe(summaryOf());
  });

  it('is seen through a pipe that hides its exit code', () => {
    expect(summaryOf(passes('npm test 2>&1 | tail -3', 'Tests: 2 failed, 7 passed'))).toContain(
      '**Failing:** `npm test 2>&1 | tail -3`',
    );
  });

  it('is not hidden by a later slip', () => {
    expect(summaryOf(fails('cargo test', 'boom'), fails('ls docs', 'ls: no such file', 2))).toMatch(
      /Failing:\*\* `cargo test`[^]*\*\*Last failed command:\*\* `ls docs` \(exit 2\): ls: no such file$/,
    );
  });

  it('is not a search that found nothing, nor one that was never allowed to run', () => {
    const refused = tool(
      'Bash',
      { command: 'rm -rf build' },
      "The user doesn't want to proceed with this tool use.",
      true,
    );

    expect(summaryOf(fails('grep -r TODO src'), refused)).toBe(summaryOf());
  });

  it('shows the cause as well as the tally when much lies between them', () => {
    const output = [
      'building',
      'TypeError: rate is not a function',
      ...Array(200).fill('warning: slow'),
      '1 failed',
    ].join('\n');

    expect(summaryOf(fails('make check', output))).toMatch(/```\nTypeError: rate[^]*\n…\n[^]*1 failed\n```$/);
  });

  it('cannot close its own code block', () => {
    expect(summaryOf(fails('make `x`', 'a\n```\nb'))).toContain('`` make `x` `` (exit 1)\n````\na\n```\nb\n````');
  });
});

describe('for any log', () => {
  const text = fc
    .tuple(fc.string({ unit: 'grapheme' }), fc.nat(300))
    .map(([piece, times]) => `${piece}\n`.repeat(times));
  const name = fc.constantFrom('Bash', 'Edit', 'TodoWrite', 'TaskCreate', 'TaskUpdate', 'AskUserQuestion');
  const field = fc.constantFrom('command', 'file_path', 'todos', 'subject', 'taskId', 'status', 'questions');
  const call = fc.tuple(name, fc.dictionary(field, fc.oneof(text, fc.jsonValue({ maxDepth: 2 }))), text, fc.boolean());
  const log = fc.array(
    fc.oneof(
      text.map((words) => say(words)),
      text.map((words) => reply(words)),
      call.map((args) => tool(...args)),
    ),
    {
      maxLength: 40,
      size: 'max',
    },
  );

  it('it is the same however the events were batched, and its lists are within the limits of a written one', () => {
    fc.assert(
      fc.property(log, fc.nat(40), (events, cut) => {
        const all = logged(events);
        const stored = JSON.parse(JSON.stringify(advance(emptyNotes(), all.slice(0, cut))));
        const baton = composeBaton(advance(stored, all.slice(cut)), { root: '/home/dev/shop' });

        expect(baton).toEqual(batonOf(...events));
        expect(baton.summary.isWellFormed()).toBe(true);
        const lists = {
          next_steps: baton.nextSteps,
          open_questions: baton.openQuestions,
          files_touched: baton.filesTouched,
        };
        expect(CreateHandoff.safeParse({ summary: 's', ...lists }).error).toBeUndefined();
      }),
      { seed: 11, numRuns: 100 },
    );
  });

  it('the notes stop growing', () => {
    const turn = (index: number) =>
      [say(`Request ${index}`), edit(`${index}.js`), fails(`make ${index}`, 'x'), reply('Done.')].flat();
    const sizeAfter = (turns: number) =>
      JSON.stringify(advance(emptyNotes(), logged(Array.from({ length: turns }, (_, index) => turn(1000 + index)))))
        .length;

    expect(sizeAfter(900)).toBe(sizeAfter(300));
  });
});
