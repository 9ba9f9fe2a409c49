import config, { SLOW } from './jest.config.js';

export default {
  ...config,
  testMatch: SLOW,
  maxWorkers: 2,
  testTimeout: 240_000,
};
