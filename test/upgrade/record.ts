// Records what this version writes, for test/slow/upgrade.spec.ts to open ever after: `npm run record-release`.
import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { hostname, tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { afterAll, expect, it } from '@jest/globals';
import { backUp, exportTenant } from '#libs/admin';
import { VERSION } from '#libs/platform';
import { linesIn } from '../support/archives.js';
import { startEmbeddingEndpoint } from '../support/embedding-endpoint.js';
import { emptyIn, furnish, FURNISHED_ENV, readAll, rowsOf } from '../support/furnished.js';
import { Laptop } from '../support/laptop.js';
import { CHECKOUT, Machine } from '../support/machine.js';
import { startScriptedModel } from '../support/scripted-model.js';
import { World } from '../support/world.js';
import { pointModelsAt, RELEASES, STAND_INS } from './releases.js';

const folder = join(RELEASES, VERSION);
const world = new World({ env: FURNISHED_ENV });
afterAll(() => Machine.disposeAll().finally(() => world.stop()));

/** A machine that has synced a folder, and then worked with the server out of reach. */
async function clientFiles({ colleague, store }) {
  const laptop = await Laptop.of(colleague);
  await laptop.json('sync', store.id, 'notes');
  laptop.network.down();
  const actor = laptop.actor({ id: 'worked-offline' });
  await actor.start();
  await actor.prompt('Written while the server was away');
  await actor.reply('And kept.');
  await actor.end();
  await laptop.settled();

  const root = realpathSync(laptop.folder);
  const files = [laptop.home, join(root, 'notes')]
    .flatMap((top) => readdirSync(top, { recursive: true, withFileTypes: true }))
    .filter((entry) => entry.isFile() && entry.name !== 'capture.log')
    .map((entry) => join(entry.parentPath, entry.name));
  const portable = (text: string) =>
    text
      .replaceAll(root, STAND_INS.folder)
      .replaceAll(new URL(laptop.network.url).host, STAND_INS.server)
      .replaceAll(`"${hostname()}"`, '"laptop"');
  return Object.fromEntries(files.map((file) => [relative(root, file), portable(readFileSync(file, 'utf8'))]));
}

it(`records ${VERSION}`, async () => {
  if (existsSync(folder)) throw new Error(`${folder} exists. Once that version is released, it must stay as it is.`);
  const [model, endpoint] = [await startScriptedModel([{ say: 'Hello.' }]), await startEmbeddingEndpoint()];
  await world.start();
  const acme = await furnish(world, 'acme', model, endpoint.embedding);
  await world.admin.createTenant('globex');
  await world.admin.operatorKeys.create('deploys');
  const files = await clientFiles(acme);
  const readings = await readAll(acme.admin, acme.paths);
  await pointModelsAt(world, { model: model.url, embedding: endpoint.embedding.base_url }, STAND_INS);
  model.close();
  endpoint.close();
  expect(emptyIn(await rowsOf(world.database.superuserUrl))).toEqual([]);

  mkdirSync(folder);
  await exportTenant(world.config(), 'acme', join(folder, 'tenant.jsonl.gz'));
  await backUp(world.config(), join(folder, 'backup.jsonl.gz'));
  const { admin, store, hosted } = acme;
  const recorded = { at: world.clock.now(), key: admin.key, about: admin.about, store: store.id, hosted: hosted.id };
  const text = JSON.stringify({ ...recorded, readings, files }, null, 2);
  writeFileSync(join(folder, 'recorded.json.gz'), gzipSync(text));
  for (const local of [`${tmpdir()}/`, CHECKOUT, '127.0.0.1:'])
    expect([local, (text + linesIn(join(folder, 'backup.jsonl.gz')).join()).includes(local)]).toEqual([local, false]);
});
