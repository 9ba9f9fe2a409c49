import { expect, it } from '@jest/globals';
import { findSecrets, MASK, redactText } from '#libs/redaction';
import { newSecret, PREFIXES } from './secrets.js';

it.each(Object.keys(PREFIXES))(
  'a secret of the kind %s is masked, and refused in a note, with no name beside it',
  (kind) => {
    const text = `It is not shown again:\n${newSecret(kind)}\n`;

    expect(redactText(text)).toBe(`It is not shown again:\n${MASK}\n`);
    expect(findSecrets(text)).toEqual([{ line: 2, kind: expect.stringContaining('Carryover') }]);
  },
);
