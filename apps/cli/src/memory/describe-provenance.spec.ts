import { expect, it } from '@jest/globals';
import { describeRevert } from './describe-provenance.js';

const revertIn = (...stores: string[]) =>
  describeRevert({
    memories: stores.map((id) => ({ memory_store_id: id, action: 'delete', path: '/a', previous_version_id: 'v' })),
  } as never);

it("names each memory's store only in a revert that spans several", () => {
  expect(revertIn('memstore_1', 'memstore_2')).toMatch(/memstore_1 +delete +\/a.*\nmemstore_2 +delete/);
  expect(revertIn('memstore_1', 'memstore_1')).not.toContain('memstore_1');
});
