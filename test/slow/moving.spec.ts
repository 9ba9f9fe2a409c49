// The steps of "Moving" in docs/backup.md, as an operator would type them.
import { copyFileSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it } from '@jest/globals';
import { openCluster } from '#libs/cluster';
import { Caller } from '../support/caller.js';
import { createDatabase, query } from '../support/database.js';
import { Machine } from '../support/machine.js';
import { describeWith } from '../support/programs.js';

afterEach(() => Machine.disposeAll());

async function whileServing(machine: Machine, work: (caller: Caller) => Promise<unknown>) {
  const server = machine.start('serve');
  await work(new Caller(await server.url(), machine.signIn().key));
  expect((await server.stop()).code).toBe(0);
}

async function settleIn(caller: Caller) {
  const { id } = await caller.post('/v1/memory_stores', { name: 'notes' });
  await caller.post(`/v1/memory_stores/${id}/memories`, {
    path: '/deploy.md',
    content: 'Deploy with the walrus script.',
  });
  await caller.post('/v1/erasures', { text: 'quokka-7f3a9c1e' });
}

/** An erasure is readable only under the key that it was made with. */
async function expectAllThere(caller: Caller) {
  expect((await caller.get('/v1/search?q=walrus')).data).toMatchObject([{ path: '/deploy.md' }]);
  expect(await caller.list('/v1/erasures')).toMatchObject([{ state: 'finished' }]);
}

describeWith('postgres-15', 'from a private Postgres 15', (fifteen) => {
  describeWith('postgres-18', 'to a private Postgres 18', (eighteen) => {
    describeWith('pgvector', 'to an outside server that has pgvector', (withVectors) => {
      it('and back to a new machine, all moves along', async () => {
        const machine = new Machine({ CARRYOVER_PG_BIN: fifteen });
        await whileServing(machine, async (caller) => {
          await settleIn(caller);
          await machine.json('admin', 'backup', 'first.jsonl.gz');
          expect((await machine.run('admin', 'restore', 'first.jsonl.gz')).stderr).toContain('A server is running');
        });

        renameSync(join(machine.home, 'postgres'), join(machine.home, 'postgres-old'));
        machine.env.CARRYOVER_PG_BIN = eighteen;
        expect(await machine.json('admin', 'restore', 'first.jsonl.gz')).toMatchObject({ warning: null });
        expect(readFileSync(join(machine.home, 'postgres/data/PG_VERSION'), 'utf8')).toBe('18\n');
        await whileServing(machine, expectAllThere);

        await machine.json('admin', 'backup', 'second.jsonl.gz');
        const outside = await openCluster({
          home: new Machine().home,
          env: { CARRYOVER_PG_BIN: withVectors },
          throwaway: true,
        });
        try {
          const { url, superuserUrl } = await createDatabase(outside.superuserUrl);
          await query(superuserUrl, 'CREATE EXTENSION vector');
          machine.env.DATABASE_URL = url;
          machine.env.CARRYOVER_SECRET_KEY = readFileSync(join(machine.home, 'secret-key'), 'utf8').trim();
          expect(await machine.json('admin', 'restore', 'second.jsonl.gz')).toMatchObject({ warning: null });
          await whileServing(machine, expectAllThere);
          await machine.json('admin', 'backup', 'third.jsonl.gz');
        } finally {
          await outside.close();
        }

        const fresh = new Machine({ CARRYOVER_PG_BIN: fifteen });
        const { warning } = await fresh.json('admin', 'restore', join(machine.folder, 'third.jsonl.gz'));
        expect(warning).toContain(`put the old key in ${join(fresh.home, 'secret-key')}`);
        for (const name of ['secret-key', 'sign-in.json'])
          copyFileSync(join(machine.home, name), join(fresh.home, name));
        await whileServing(fresh, expectAllThere);
      });
    });
  });
});
