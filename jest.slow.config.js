import config from './jest.config.js';

export default {
  ...config,
  testMatch: ['<rootDir>/test/slow/**/*.spec.ts'],
  testPathIgnorePatterns: [],
  maxWorkers: 2,
  testTimeout: 240_000,
};
