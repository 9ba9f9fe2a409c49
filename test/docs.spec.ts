// The docs against the product: links lead somewhere, and commands exist as they are written.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, it } from '@jest/globals';
import { createProgram } from '../apps/cli/src/main.js';

const inDocs = readdirSync('docs', { recursive: true, encoding: 'utf8' }).map((name) => join('docs', name));
const pages = ['README.md', ...inDocs.filter((path) => path.endsWith('.md'))];
const read = (page: string) => readFileSync(page, 'utf8');

const anchorsOf = (page: string) =>
  [...read(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

it('every link leads to a file and a heading', () => {
  const broken = pages.flatMap((page) => {
    const prose = read(page).replace(/```.*?```|`[^`]*`/gs, '');
    return [...prose.matchAll(/\]\((?!\w+:)([^)#]*)#?([^)]*)\)/g)].flatMap(([link, file, anchor]) => {
      const target = file ? join(dirname(page), file) : page;
      return existsSync(target) && (!anchor || anchorsOf(target).includes(anchor)) ? [] : `${page}: ${link}`;
    });
  });

  expect(broken).toEqual([]);
});

it('every command and flag is one that the CLI has', () => {
  const program = createProgram();
  const lines = pages.flatMap((page) => read(page).match(/(?<=^|`|[|=]\S* )carryover [a-z][^`#|>\n]*/gm) ?? []);
  const unknown = lines.filter((line) => {
    const words = line.split(/ +/).slice(1);
    let command = program;
    while (command.commands.length > 0 && /^[a-z][a-z-]*$/.test(words[0] ?? '')) {
      const word = words.shift()!;
      const next = command.commands.find((one) => [one.name(), ...one.aliases()].includes(word));
      if (!next) return true;
      command = next;
    }
    const flags = [command, ...command.commands].flatMap(({ options }) => options.map(({ long }) => long));
    return (line.match(/(?<= \[?)--[a-z-]+/g) ?? []).some((flag) => flag !== '--help' && !flags.includes(flag));
  });

  expect(lines.length).toBeGreaterThan(100);
  expect(unknown).toEqual([]);
});
