import { expect, it } from '@jest/globals';
import { renewed } from './mcp-entry.js';

it("renews how Carryover is started, and keeps the user's own fields and variables", () => {
  const theirs = { trust: false, excludeTools: ['delete_memory'] };
  const present = { command: '/old/node', args: [], env: { CARRYOVER_HOME: '/old', HTTPS_PROXY: 'proxy' }, ...theirs };
  const start = { command: '/new/node', args: ['carryover.js', 'mcp'] };

  expect(renewed(present, { ...start, env: {}, trust: true })).toEqual({
    ...start,
    ...theirs,
    env: { HTTPS_PROXY: 'proxy' },
  });
});
