import { expect, it } from '@jest/globals';
import { keyOfModel } from './models.js';

const keyOf = (resolved) =>
  keyOfModel({ provider: 'local', id: 'small', api_key: { secret: 'key' } } as never, () => Promise.resolve(resolved));

it('tells a key that cannot stand in a header from one that is missing', async () => {
  expect(await keyOf({ value: ' made-up\r\n' })).toBe('made-up');
  await expect(keyOf({ value: 'made\nup' })).rejects.toThrow('has a line break');
  await expect(keyOf({ failure: 'secret_missing' })).rejects.toThrow('An admin can give it one');
});
