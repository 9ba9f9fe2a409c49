/** From the top down. A module imports only from rows below its own. */
const ROWS = [
  ['mcp'],
  ['capture', 'runtime', 'admin', 'retention'],
  ['lifecycle', 'tools'],
  ['recall'],
  ['handoffs', 'memory-sync', 'runners'],
  ['sessions'],
  ['memory'],
  ['workspaces', 'search'],
  ['auth'],
  ['platform'],
  ['client', 'descriptor', 'harnesses', 'sync-engine'],
  ['contract', 'redaction'],
];
const CLIENT_LIBS = ROWS.slice(-2).flat();
const ALL_LIBS = [...ROWS.flat(), 'cluster'];

const libs = (names) => `^libs/(${names.join('|')})/`;
const packages = (...names) => `(^|/)node_modules/(${names.join('|')})/`;

const SPEC = '\\.spec\\.ts$';
const CLI_SERVER = '^apps/cli/src/server/';
const FRAMEWORK = ['@nestjs', '@prisma', 'bullmq', 'ioredis', 'express', 'passport'];
const DATABASE = ['pg', '@types/pg'];

const rule = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

export default {
  forbidden: [
    rule('no-cycles', 'No file depends on itself, however indirectly.', {}, { circular: true }),
    rule('resolvable', 'Every import names something that exists.', {}, { couldNotResolve: true }),
    ...ROWS.map((row, index) =>
      rule(
        `row-${row[0]}`,
        'A module imports only from rows below its own.',
        { path: libs(row) },
        { path: libs([...ROWS.slice(0, index + 1).flat(), 'cluster']), pathNot: '^libs/$1/' },
      ),
    ),
    rule('known-libs', 'A new module needs its place in ROWS.', { path: '^libs/', pathNot: libs(ALL_LIBS) }, {}),
    rule(
      'cluster-stands-alone',
      'The private cluster knows nothing of the product.',
      { path: libs(['cluster']) },
      { path: '^libs/', pathNot: libs(['cluster']) },
    ),
    rule('libs-below-apps', 'Apps wire modules together, not the reverse.', { path: '^libs/' }, { path: '^apps/' }),
    rule(
      'through-the-index',
      'A module is reached from outside only as #libs/name.',
      { path: '^((?:apps|libs)/[^/]+)/' },
      { path: '^libs/', pathNot: '^$1/', dependencyTypesNot: ['aliased-subpath-import'] },
    ),
    rule(
      'no-framework',
      'These modules run without Nest.',
      { path: libs([...CLIENT_LIBS, 'cluster']) },
      { path: packages(...FRAMEWORK) },
    ),
    rule('no-database', 'Clients have no database.', { path: libs(CLIENT_LIBS) }, { path: packages(...DATABASE) }),
    rule(
      'clients-stay-light',
      'Clients use only the last two rows. The CLI keeps its server code in src/server/.',
      { path: '^apps/(cli|console)/', pathNot: CLI_SERVER },
      { path: ['^(apps|libs)/', packages(...FRAMEWORK, ...DATABASE)], pathNot: ['^apps/$1/', libs(CLIENT_LIBS)] },
    ),
    rule(
      'server-loads-lazily',
      'Commands load src/server/ with import(), so that the others start quickly.',
      { path: '^apps/cli/', pathNot: CLI_SERVER },
      { path: CLI_SERVER, dynamic: false, dependencyTypesNot: ['type-only'] },
    ),
    rule(
      'shipped-code-stands-alone',
      'An installed package has neither tests nor development dependencies.',
      { path: '^(apps|libs)/' },
      { path: ['^(test|scripts)/', SPEC] },
    ),
    rule(
      'declared-dependencies',
      'What the product imports is listed under "dependencies". The console is shipped built, and needs none.',
      { path: '^(apps|libs)/', pathNot: '^apps/console/' },
      { dependencyTypes: ['npm-dev', 'npm-no-pkg', 'npm-unknown'], dependencyTypesNot: ['type-only', 'npm'] },
    ),
  ],
  options: {
    exclude: { path: `^(apps|libs)/.*${SPEC}|^libs/platform/src/database/generated/` },
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['carryover-source', 'import', 'node', 'default'],
    },
  },
};
