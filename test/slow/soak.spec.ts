// Every fault once, under load. With SOAK_SECONDS, as `npm run soak` sets it, they come again and again with longer pauses.
import { randomInt } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, expect, it } from '@jest/globals';
import { openAdmin } from '#libs/admin';
import { loadConfig, Log } from '#libs/platform';
import { check } from '../soak/checker.js';
import { Installation } from '../soak/installation.js';
import { Load, saveThenAnswer } from '../soak/load.js';
import { Recorder } from '../soak/recorder.js';
import { FAULTS, roundOf, seeded } from '../soak/schedule.js';
import { query } from '../support/database.js';
import { catalogOf } from '../support/hosted.js';
import { describeWith } from '../support/programs.js';
import { startScriptedModel } from '../support/scripted-model.js';
import { publish } from '../support/team.js';
import { until } from '../support/until.js';
import { Member, MINUTE } from '../support/world.js';

const SECONDS = Number(process.env.SOAK_SECONDS ?? 0);
const SEED = Number(process.env.SOAK_SEED ?? (SECONDS ? randomInt(2 ** 31) : 1));
/** In a long soak, longer than a step's lease and than a transaction may be idle. */
const LONGEST_PAUSE_MS = SECONDS ? 30_000 : 500;
const SETTLING_MS = 2 * MINUTE;
const OWED = `SELECT kind, subject_id, attempts, last_error FROM outbox WHERE attempts > 0 OR due_at < now() + '1 minute'`;

async function newAdmin({ cluster, urls }: Installation) {
  const admin = await openAdmin(loadConfig({ DATABASE_URL: cluster.url }), { log: new Log('silent') });
  const { slug } = await admin.createTenant('soak');
  const { key } = await admin.createKey({ tenant: slug, user: 'admin@acme.example', role: 'admin' });
  await admin.close();
  return new Member(urls[0], key, {} as Member['about']);
}

async function endlessModel() {
  const step = (body) => {
    model.script.push(step);
    // Each holds a whole conversation, and nothing here reads them.
    model.calls.length = model.requests.length = 0;
    return saveThenAnswer(body);
  };
  const model = await startScriptedModel([step]);
  return model;
}

async function inflict(installation: Installation, load: Load, recorder: Recorder, faults) {
  const [random, endsAt] = [seeded(SEED), Date.now() + SECONDS * 1000];
  const untilServed = async () => {
    const from = recorder.operations.length;
    const kindsServed = () => new Set(recorder.operations.slice(from).map((op) => op.outcome === 'ok' && op.kind));
    const isServed = () => ['append', 'batch', 'claim'].every((kind) => kindsServed().has(kind));
    await until(`every kind of write is served after ${faults.at(-1)?.name}`, isServed, SETTLING_MS);
  };
  const round = [];
  while (faults.length < Object.keys(FAULTS).length || Date.now() < endsAt) {
    if (round.length === 0) round.push(...roundOf(random, LONGEST_PAUSE_MS));
    const { name, pauseMs } = round.shift();
    await untilServed();
    await sleep(500 * random());
    faults.push({ name, pauseMs, afterOperations: recorder.operations.length });
    await FAULTS[name](installation, load, pauseMs);
  }
  await untilServed();
}

/** What is still amiss when patience ends is for the checker to name. */
async function settle(installation: Installation, load: Load) {
  const owed = () =>
    query(Object.assign(new URL(installation.cluster.superuserUrl), { pathname: 'carryover' }).href, OWED);
  await load.stopWriting(SETTLING_MS);
  await until('no job is owed', async () => (await owed()).length === 0, SETTLING_MS).catch(() => undefined);
  const stored = await load.readBack();
  const isCaughtUp = ({ session, events }) => events.length >= stored.logs[session].length;
  await until('the streams catch up', () => load.streams.every(isCaughtUp)).catch(() => undefined);
  const streams = load.streams.map(({ session, events }) => ({ session, events }));
  return { ...stored, streams, owed: await owed(), deaths: installation.deaths };
}

function summarise({ operations, faults, logs }) {
  const events = Object.values(logs).flat() as { type: string }[];
  const acknowledged = (kind) => operations.filter((op) => op.kind === kind && op.outcome === 'ok').length;
  return {
    faults: faults.length,
    operations: operations.length,
    unanswered: operations.filter(({ outcome }) => outcome === 'unknown').length,
    appends: acknowledged('append'),
    claims: acknowledged('claim'),
    events: events.length,
    turns: events.filter(({ type }) => type === 'session.status_idle').length,
  };
}

describeWith('redis-server', 'two API and two worker processes', (redis) => {
  const closers: (() => unknown)[] = [];
  afterAll(async () => {
    for (const close of closers.toReversed()) await close();
  });

  it(
    `lose and double nothing through every kind of fault (seed ${SEED})`,
    async () => {
      const folder = mkdtempSync(join(tmpdir(), `carryover-soak-${SEED}-`));
      const [installation, model] = [new Installation(folder), await endlessModel()];
      const random = seeded(SEED + 1);
      const recorder = new Recorder(installation.urls, random);
      const history = { seed: SEED, operations: recorder.operations, faults: [], logs: {} };
      let isSound = false;
      closers.push(() => {
        if (isSound) return rmSync(folder, { recursive: true });
        writeFileSync(join(folder, 'history.json'), JSON.stringify(history));
        writeSync(2, `The soak of seed ${SEED} failed. Its history and the servers' logs are in ${folder}\n`);
      });
      closers.push(
        () => model.close(),
        () => installation.stop(),
      );

      await installation.start(redis);
      const admin = await newAdmin(installation);
      await publish(admin, catalogOf(model));
      const load = new Load(admin, recorder, random);
      closers.push(() => load.stop());
      await load.start();
      await inflict(installation, load, recorder, history.faults);
      Object.assign(history, await settle(installation, load));

      if (SECONDS) writeSync(2, `${JSON.stringify(summarise(history))}\n`);
      expect(check(history).slice(0, 20)).toEqual([]);
      expect(Object.values(summarise(history))).not.toContain(0);
      isSound = true;
    },
    SECONDS * 1000 + 10 * MINUTE,
  );
});
