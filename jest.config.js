/** What `npm run test:slow` runs. Those outside its folder spend their time starting processes. */
export const SLOW = [
  '**/test/slow/**/*.spec.ts',
  '**/test/{*-cli,cli-messages,login,chat-run,runner,runner-memory,codex,git-links}.spec.ts',
];

export default {
  testMatch: ['<rootDir>/{apps,libs,test}/**/*.spec.ts', ...SLOW.map((pattern) => `!${pattern}`)],
  modulePathIgnorePatterns: ['<rootDir>/dist', '<rootDir>/test/programs'],
  globalSetup: '<rootDir>/test/support/global-setup.js',
  globalTeardown: '<rootDir>/test/support/global-teardown.js',
  setupFiles: ['<rootDir>/test/support/release-storages.js'],
  extensionsToTreatAsEsm: ['.ts'],
  moduleNameMapper: {
    '^#libs/(.*)$': '<rootDir>/libs/$1/src/index.ts',
    '^(\\.{1,2}/.*)\\.js$': '$1',
  },
  transform: {
    '\\.ts$': [
      '@swc/jest',
      {
        module: { type: 'es6' },
        jsc: {
          target: 'es2022',
          parser: { syntax: 'typescript', decorators: true },
          transform: { legacyDecorator: true, decoratorMetadata: true },
        },
      },
    ],
  },
  // One more than a small machine has cores, since a test often waits for a process that it has started.
  maxWorkers: 3,
  // Node keeps the modules of every file that a worker has run, which comes to 2 GB.
  workerIdleMemoryLimit: '500MB',
  testTimeout: 60_000,
};
