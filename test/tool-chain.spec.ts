// A rule that matches nothing passes for ever, so each is shown some code that it must refuse.
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, expect, it } from '@jest/globals';
import { CHECKOUT } from './support/machine.js';

let project: string;
afterEach(() => rmSync(project, { recursive: true }));

/** Runs one of the project's tools, with the project's settings, on these files alone. */
function check(files: Record<string, string>, tool: string, ...args: string[]) {
  project = mkdtempSync(join(tmpdir(), 'carryover-rules-'));
  for (const name of ['package.json', 'tsconfig.json', '.dependency-cruiser.js', '.oxlintrc.json']) {
    copyFileSync(join(CHECKOUT, name), join(project, name));
  }
  symlinkSync(join(CHECKOUT, 'node_modules'), join(project, 'node_modules'));
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(project, path)), { recursive: true });
    writeFileSync(join(project, path), text);
  }
  const options = { cwd: project, env: process.env, encoding: 'utf8' } as const;
  return JSON.parse(spawnSync(join(project, 'node_modules/.bin', tool), args, options).stdout);
}

it('refuses each import that the layout forbids, and no other', () => {
  const cases: [file: string, code: string, rule?: string][] = [
    ['libs/memory/src/down.ts', `import '#libs/platform'; import './index.js'; import '@nestjs/common';`],
    ['libs/memory/src/up.ts', `import '#libs/sessions';`, 'row-memory'],
    ['libs/memory/src/up-for-a-type.ts', `import type {} from '#libs/sessions';`, 'row-memory'],
    ['libs/runners/src/sideways.ts', `import '#libs/handoffs';`, 'row-handoffs'],
    ['libs/memory/src/deep.ts', `import '../../platform/src/index.js';`, 'through-the-index'],
    ['libs/memory/src/app.ts', `import '../../../apps/cli/src/server/serve.js';`, 'libs-below-apps'],
    ['libs/memory/src/loop.ts', `import './pool.js';`, 'no-cycles'],
    ['libs/memory/src/dev.ts', `import 'prettier';`, 'declared-dependencies'],
    ['libs/unplaced/src/index.ts', `import '#libs/sessions';`, 'known-libs'],
    ['libs/cluster/src/product.ts', `import '#libs/client';`, 'cluster-stands-alone'],
    ['libs/client/src/nest.ts', `import '@nestjs/common';`, 'no-framework'],
    ['libs/client/src/database.ts', `import 'pg';`, 'no-database'],
    ['apps/cli/src/light.ts', `import '#libs/client'; await import('./server/serve.js');`],
    ['apps/cli/src/heavy.ts', `import '#libs/platform';`, 'clients-stay-light'],
    ['apps/cli/src/eager.ts', `import './server/serve.js';`, 'server-loads-lazily'],
    ['apps/cli/src/server/serve.ts', `import '#libs/platform';`],
  ];
  const indexes = ['platform', 'memory', 'sessions', 'handoffs', 'client'].map((lib) => [
    `libs/${lib}/src/index.ts`,
    '',
  ]);
  const files = { ...Object.fromEntries([...indexes, ...cases]), 'libs/memory/src/pool.ts': `import './loop.js';` };

  const { violations } = check(files, 'depcruise', 'apps', 'libs', '--output-type=json').summary;
  expect(violations.map(({ from, rule }) => `${from}: ${rule.name}`).toSorted()).toEqual(
    cases.flatMap(([file, , rule]) => (rule ? [`${file}: ${rule}`] : [])).toSorted(),
  );
});

it('refuses any, a floating promise and forwardRef, and a floating promise in a test too', () => {
  const floating = 'async function work() {}\nwork();\nexport {};';
  const files = {
    'libs/a/src/any.ts': 'export const value: any = 1;',
    'libs/a/src/floating.ts': floating,
    'libs/a/src/forward.ts': `import { forwardRef } from '@nestjs/common';\nexport const later = forwardRef;`,
    'test/floating.spec.ts': floating,
  };
  const { diagnostics } = check(files, 'oxlint', '--format=json', 'libs', 'test');
  expect(diagnostics.map(({ filename }) => filename).toSorted()).toEqual(Object.keys(files));
});
