import { expect, it } from '@jest/globals';
import { harnessName } from './format.js';

it('shows a harness that it does not know as the client named it', () => {
  expect(['codex', 'aider', 'constructor'].map(harnessName)).toEqual(['Codex', 'aider', 'constructor']);
});
