import { describe, expect, it } from '@jest/globals';
import { describeProblem, readDescriptor } from './read.js';
import { toJson, toYaml } from './write.js';

const HEAD = 'schema_version: 1\n';
const CANARY = 'Canary7Q';
const errorsOf = (text: string) => (readDescriptor(text).problems ?? []).map((one) => describeProblem('f', one));
const valueOf = (text: string) => readDescriptor(text).descriptor ?? errorsOf(text);

describe('a descriptor as people write it', () => {
  const yaml = `${HEAD}thinking: off\ncapture:\n  remotes:\n    - git.example/acme/*\n`;
  const value = { schema_version: 1, thinking: 'off', capture: { remotes: ['git.example/acme/*'] } };

  it.each([
    ['CRLF', yaml.replaceAll('\n', '\r\n')],
    ['CR', yaml.replaceAll('\n', '\r')],
    ['blank lines and comments', `# ours\n\n${yaml.replaceAll('\n', ' # why\n \n')}`],
    ['no final newline', yaml.trimEnd()],
    ['markers', `---\n${yaml}...\n`],
    ['an empty last document', `${yaml}---\n# end\n`],
    ['a YAML 1.1 directive', `%YAML 1.1\n---\n${yaml}`],
    ['a plain tag', yaml.replace('off', '!!str off')],
    ['JSON with tabs', JSON.stringify(value, null, '\t')],
    ['what init writes', toYaml(value, 'http://localhost')],
    ['what init writes as JSON', toJson(value)],
  ])('reads with %s', (_, text) => expect(valueOf(text)).toEqual(value));

  it('takes own keys before merged ones, and the first of those', () => {
    const text = `${HEAD}models:
      - &a { provider: p, id: a, protocol: openai }
      - &b { id: b, <<: *a, protocol: anthropic }
      - { <<: [*b, *a], id: c }`;
    expect(valueOf(text).models.map(({ provider, id, protocol }) => [provider, id, protocol].join())).toEqual([
      'p,a,openai',
      'p,b,anthropic',
      'p,c,anthropic',
    ]);
  });

  it('may use one anchor for as many models as it may have', () => {
    const more = Array.from({ length: 199 }, (_, n) => `  - { <<: *m, id: m${n} }\n`).join('');
    const first = '  - &m { provider: p, id: m, protocol: openai, api_key: { secret: k } }\n';
    expect(valueOf(`${HEAD}models:\n${first}${more}`).models).toHaveLength(200);
  });

  it('starts as a file that is valid, with its examples on or off', () => {
    const starter = toYaml({ schema_version: 1 }, 'http://localhost');
    expect(valueOf(starter)).toEqual({ schema_version: 1 });
    expect(valueOf(starter.replace(/^# (?!yaml)/gm, '')).retention.sessions).toBe('180d');
  });
});

describe('errors', () => {
  it('are all given, in order, with line, column and field', () => {
    const text = `${HEAD}retension: {}
thinking: lots
capture:
  toolOutput: false
  without_remote: no
  exclude: ["!cmd"]
models:
  - { provider: p, id: 4 }
thinking: low
briefing:
colour: red
`;
    expect(errorsOf(text.replaceAll('\n', '\r\n'))).toEqual([
      'f:2:1: unknown key "retension". Did you mean retention?',
      'f:3:11: thinking: must be one of off, minimal, low, medium, high',
      'f:5:3: capture: unknown key "toolOutput". Did you mean tool_output?',
      'f:6:19: capture.without_remote: must be true or false',
      expect.stringMatching(/^f:7:13: capture.exclude.0: must not start with "!"/),
      'f:9:5: models.0.protocol: is required',
      'f:9:24: models.0.id: must be text. Put it in quotes',
      'f:10:1: thinking: is given twice',
      'f:11:10: briefing: is empty, and must be a map of keys and values',
      'f:12:1: unknown key "colour"',
    ]);
  });

  const aliases = (n: number) => Array(9).fill(`*a${n}`).join();
  const levels = (line) => Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} ${line(aliases(n))}\n`).join('');

  it.each([
    ['nothing', '', /^f:1:1: is empty/],
    ['only comments', '# soon\n---\n', /^f:1:1: is empty/],
    ['a list', '- 1', /^f:1:1: must be a map/],
    ['a tab', `${HEAD}capture:\n\ttool_output: false\n`, /^f:3:1: is indented with a tab/],
    ['a fence', `\`\`\`yaml\n${HEAD}\`\`\``, /^f:1:1: is a Markdown fence/],
    ['a comment from JSON', '// ours\n{\n"schema_version": 1\n}', /^f:1:1: a comment must start with #/],
    ['a no-break space', 'schema_version:\u00a01\nthinking: low', /^f:1:16: is a no-break space/],
    ['a number in quotes', 'schema_version: "1"', /^f:1:17: schema_version: must be 1, with no quotes/],
    ['two documents', `${HEAD}---\n${HEAD}`, /^f:2:1: a second document/],
    ['a tag', `${HEAD}thinking: !cmd x`, /^f:2:\d+: thinking: must not have a tag/],
    ['a tag on a map', `${HEAD}capture: !cmd\n  tool_output: false`, /^f:2:1: capture: must not have a tag/],
    ['a tag on the whole', `!cmd\n${HEAD}`, /^f:2:1: must not have a tag/],
    ['a tag on a key', `${HEAD}!cmd thinking: low`, /^f:2:\d+: must not have a tag/],
    ['a pattern that reads as an alias', `${HEAD}capture: { remotes: [*/shop] }`, /^f:2:22: .*Quote a value/],
    ['a merge of text', `${HEAD}capture: { <<: x }`, /^f:2:16: capture: can merge only maps/],
    ['a prototype', `${HEAD}__proto__: { thinking: low }`, /^f:2:1: unknown key/],
    ['a stray default', `${HEAD}default_model: { provider: p, id: a }`, /^f:2:1: default_model: is not one of/],
    ['a cycle', `${HEAD}models: &m [*m]`, /^f:2:13: an alias here refers to what holds it/],
    ['a cycle of merges', `${HEAD}capture: &c { <<: *c }`, /refers to what holds it/],
    ['anchors that blow up', `a0: &a0 []\n${levels((list) => `[${list}]`)}`, /limit of 65536 bytes once its/],
    ['merges that blow up', `a0: &a0 {}\n${levels((list) => `{ <<: [${list}] }`)}`, /limit of 65536 bytes once its/],
    ['deep brackets', '['.repeat(100_000), /nested deeper/],
    ['deep lists', '- '.repeat(100_000), /nested deeper/],
  ])('name %s', (_, text, error) => expect(errorsOf(text)).toEqual([expect.stringMatching(error)]));

  it.each([
    `thinking: ${CANARY}`,
    `thinking: !${CANARY} ${CANARY}`,
    `thinking: !a!${CANARY} x`,
    `thinking: "!${CANARY}"`,
    `thinking: *${CANARY}`,
    `thinking: "\\q${CANARY}`,
    `thinking: |${CANARY}\n  x`,
    `thinking: [x] ${CANARY}`,
    CANARY,
    `${CANARY}: x\n${CANARY}: "!x"`,
    `capture: { ${CANARY} }`,
    `capture: { [${CANARY}]: 1 }`,
    `embedding: { id: e, base_url: 'https://e.example', api_key: ${CANARY} }`,
    `embedding: { id: e, base_url: 'https://e.example', api_key: { secret: k, ${CANARY} } }`,
    `embedding: { id: e, base_url: 'https://u:${CANARY}@e.example' }`,
    `stores: [{ memory_store_id: s, instructions: 'DB_PW=${CANARY}x92' }]`,
  ])('give the line, and no value, for %j', (line) => {
    const errors = errorsOf(HEAD + line);
    expect(errors[0]).toMatch(/^f:2:/);
    expect(errors.join()).not.toMatch(/canary/i);
  });

  it('of the server are found in the file', () => {
    const { locate } = readDescriptor(`${HEAD}thinking: low\nstores:\n  - memory_store_id: s\n`);
    expect(locate('descriptor.stores.0.memory_store_id: is foreign; sorry; descriptor.thinking: is off')).toEqual([
      { line: 2, column: 11, field: 'thinking', cause: 'is off' },
      { line: 4, column: 22, field: 'stores.0.memory_store_id', cause: 'is foreign; sorry' },
    ]);
    expect(locate('Workspace not found.')).toEqual([]);
  });
});
