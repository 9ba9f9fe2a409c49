import { join } from 'node:path';
import { CHECKOUT } from '../support/machine.js';
import type { World } from '../support/world.js';

/** A folder in it for each release. */
export const RELEASES = join(CHECKOUT, 'test/upgrade');

/** What a recording has in place of the paths and ports of the machine that made it. */
export const STAND_INS = {
  folder: '/home/member',
  server: 'carryover.invalid',
  model: 'http://model.invalid',
  embedding: 'http://embedding.invalid/v1',
};

type Models = { model: string; embedding: string };

export function pointModelsAt(world: World, from: Models, to: Models) {
  return world.sql(
    'UPDATE workspace_revisions SET descriptor = replace(replace(descriptor::text, $1, $2), $3, $4)::json',
    from.model,
    to.model,
    from.embedding,
    to.embedding,
  );
}
