// Each parser, the source that its words come from, and what must hold of its result whatever it is given.
import assert from 'node:assert/strict';
import { devNull } from 'node:os';
import { LIMITS, LinkTargets, NewEvent } from '#libs/contract';
import { readDescriptor } from '#libs/descriptor';
import { ARCHIVES } from '#libs/harnesses';
import { findSecrets, normalizeRemote, scrub, scrubText } from '#libs/redaction';
import { advance, emptyNotes } from '../../dist/libs/handoffs/src/baton/work-notes.js';
import { readNote } from '../../dist/libs/memory/src/front-matter.js';
import { Matcher } from '../../dist/libs/search/src/text/matcher.js';
import { readQuery } from '../../dist/libs/search/src/text/query.js';
import { snippetOf } from '../../dist/libs/search/src/text/snippet.js';
import { tokenize } from '../../dist/libs/search/src/text/tokenizer.js';

/** Some recorders look into the transcript's file. */
const EMPTY = devNull;
const TOKEN = `ghp_${'a1B2c3'.repeat(6)}`;

const storable = (text) => assert(text.isWellFormed() && !text.includes('\0'), 'Postgres could not store this');
/** As the API lets text in. */
const admitted = (text) => text.toWellFormed().replaceAll('\0', '');

function frontMatter(text) {
  for (const start of ['', '---\n', '---\ntitle: ', '---\nfiles: ', '---\ntags: [']) {
    const content = admitted(`${start}${text}\n---\n${text}`);
    const { attributes, body, keywords } = readNote(content);
    assert(content.endsWith(body), 'the body is the end of the content');
    [...Object.values(attributes), keywords]
      .flat()
      .filter((value) => typeof value === 'string')
      .forEach(storable);
  }
}

function tokeniser(raw) {
  const text = admitted(raw);
  const tokens = tokenize(text);
  for (const { term, start, end } of tokens) {
    storable(term);
    assert(term && Buffer.byteLength(term) < 1000, 'a term fits an index');
    assert(start >= 0 && start < end && end <= text.length, 'a token lies in the text');
  }
  const terms = tokens.slice(0, 3).map(({ term }) => ({ term, weight: 1, isPrefix: false }));
  const query = readQuery(admitted(text.slice(0, LIMITS.searchQuery)));
  if (terms.length > 0)
    storable(snippetOf(text, new Matcher(terms, [query.whole ?? [], query.quoted].flat()), 40).text);
}

function redaction(text) {
  storable(scrubText(text));
  findSecrets(text);
  assert(!scrubText(`${text} ${TOKEN} ${text}`).includes(TOKEN), 'no surroundings hide a token');
}

function baton(raw) {
  const text = admitted(raw);
  const content = [{ type: 'text', text }];
  const payloads = [
    ['user.message', { content }],
    ['agent.tool_use', { name: 'Bash', input: { command: text } }],
    ['agent.tool_result', { tool_use_id: 'e1', content, is_error: true }],
    ['agent.tool_use', { name: 'Bash', input: { command: 'npm test' } }],
    ['agent.tool_result', { tool_use_id: 'e3', content, is_error: true }],
    ['agent.tool_use', { name: 'apply_patch', input: { input: text } }],
    ['agent.message', { content }],
  ];
  const notes = advance(
    emptyNotes(),
    payloads.map(([type, payload], index) => ({ id: `e${index}`, event: { type, ...payload } })),
  );
  assert(JSON.stringify(notes).length < 100_000, 'the notes are bounded');
}

function transcript(archive) {
  const { harness, read } = archive;
  return {
    sources: [`libs/harnesses/src/${harness}`],
    takes: 'records',
    run(records) {
      archive.identify(records, EMPTY);
      for (const record of records) archive.titleIn?.(record);
      const numbered = () => records.map((record, index) => ({ record, line: index + 1 }));
      const events =
        typeof read === 'function' ? [...read([EMPTY], numbered)] : records.flatMap((one) => read.eventsOf(one, EMPTY));
      // The server may refuse an event for a field that made no sense, but not for its type.
      const issues = events.flatMap((event) => NewEvent.safeParse(scrub(event)).error?.issues ?? []);
      assert.ifError(issues.find(({ path }) => path[0] === 'type'));
    },
  };
}

const links = new LinkTargets([{ id: 'mem_1', path: '/a.md', title: 'a' }]);

export const TARGETS = {
  'front-matter': {
    sources: ['libs/memory/src/front-matter.ts', 'libs/contract/src/front-matter.ts'],
    run: frontMatter,
  },
  links: { sources: ['libs/contract/src/memory-links.ts'], run: (text) => links.within('/b.md', text) },
  tokeniser: { sources: ['libs/search/src/text'], run: tokeniser },
  redaction: { sources: ['libs/redaction/src'], run: redaction },
  remotes: { sources: ['libs/redaction/src/remotes.ts'], run: (text) => normalizeRemote(text.slice(0, 4096)) },
  baton: { sources: ['libs/handoffs/src/baton', 'libs/contract/src/tool-calls.ts'], run: baton },
  descriptor: {
    sources: ['libs/contract/src/descriptor.ts'],
    run: (text) => readDescriptor(`schema_version: 1\n${text}`),
  },
  ...Object.fromEntries(ARCHIVES.map((archive) => [archive.harness, transcript(archive)])),
};
