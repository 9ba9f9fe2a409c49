// A folder and a store drift apart at random, and are synced in a random order against a model of the batch route.
import { describe, expect, it } from '@jest/globals';
import fc from 'fast-check';
import { Ledger, writeOf } from './ledger.js';
import { plan } from './plan.js';

const PATHS = ['/a', '/b', '/c', '/d', '/a/x', '/a/y', '/b/x', '/a/x/z'];
const clash = (one, other) => `${one}/`.startsWith(`${other}/`) || `${other}/`.startsWith(`${one}/`);
/** A text is three lines, each written only once, and is its own hash. */
const linesOf = (text) => text.split(' ');

class ModelStore {
  heads = new Map();
  versions = new Map();
  conflicts = [];

  get remote() {
    return [...this.heads.values()];
  }

  save(id, path, sha) {
    const versionId = `v${this.versions.size}`;
    const head = { id: id ?? `m${this.versions.size}`, path, sha, versionId };
    this.heads.set(head.id, head);
    this.versions.set(versionId, head);
    return head;
  }

  isTaken(path, id) {
    return this.remote.some((other) => other.id !== id && clash(other.path, path));
  }

  write({ op, path, content, memory_id: id, base_version_id: baseId }) {
    const head = id ? this.heads.get(id) : this.remote.find((memory) => memory.path === path);
    const answer = (status, now = head) => ({
      status,
      memory: now ? { id: now.id, path: now.path, memory_version_id: now.versionId, content_sha256: now.sha } : null,
    });
    const refuse = () => (this.conflicts.push(content), answer('conflict'));
    if (op === 'delete') {
      return head && head.versionId !== baseId ? answer('conflict') : (this.heads.delete(id), answer('deleted', null));
    }
    if (head?.path === path && head.sha === content) return answer('unchanged');
    if (!id) return this.isTaken(path) ? refuse() : answer('created', this.save(undefined, path, content));
    if (!head) return refuse();

    const base = this.versions.get(baseId);
    const [old, ours, theirs] = [base.sha, head.sha, content].map(linesOf);
    const merged = old.map((line, n) =>
      ours[n] === line ? theirs[n] : [line, ours[n]].includes(theirs[n]) && ours[n],
    );
    const [to, text] = [base.path === head.path ? path : head.path, merged.join(' ')];
    if (merged.includes(false) || this.isTaken(to, id)) return refuse();
    const now = to === head.path && text === head.sha ? head : this.save(id, to, text);
    return answer(text === content ? 'modified' : 'merged', now);
  }

  holds(line) {
    const texts = [...[...this.versions.values()].map(({ sha }) => sha), ...this.conflicts];
    return texts.some((text) => linesOf(text).includes(line));
  }
}

function demand(isSo, what) {
  if (!isSo) throw new Error(what);
}

class Simulation {
  store = new ModelStore();
  files = new Map();
  ledger = new Ledger();
  /** Every line that has been in the folder. */
  seen = new Set();
  written = 0;

  constructor(readonly random) {}

  newText(old = '', line = -1) {
    return [0, 1, 2].map((n) => (old && n !== line ? linesOf(old)[n] : `t${this.written++}`)).join(' ');
  }

  put(path, sha, movedFrom) {
    this.files.set(path, { path, sha, movedFrom });
    for (const line of linesOf(sha)) this.seen.add(line);
  }

  isFree(path, except) {
    return ![...this.files.keys()].some((other) => other !== except && clash(other, path));
  }

  changeFolder({ kind, from, to, line }) {
    const [file, other] = [this.files.get(from), this.files.get(to)];
    if (!file) return this.isFree(from) && this.put(from, this.newText());
    if (kind === 'edit') this.put(from, this.newText(file.sha, line), file.movedFrom);
    if (kind === 'delete') this.files.delete(from);
    if (kind === 'copy' && this.isFree(to)) this.put(to, file.sha);
    if (kind === 'swap' && other)
      for (const [a, b] of [
        [file, other],
        [other, file],
      ])
        this.put(a.path, b.sha, b.path);
    if (kind === 'move' && (other || this.isFree(to, from))) {
      this.files.delete(from);
      this.put(to, file.sha, line === 0 ? undefined : (file.movedFrom ?? from));
    }
  }

  changeStore({ kind, from, to, line }) {
    const { store } = this;
    const [head, other] = [from, to].map((path) => store.remote.find((memory) => memory.path === path));
    if (!head) return store.isTaken(from) || store.save(undefined, from, this.newText());
    if (kind === 'edit') store.save(head.id, from, this.newText(head.sha, line));
    if (kind === 'delete') store.heads.delete(head.id);
    if (kind === 'copy' && !store.isTaken(to)) store.save(undefined, to, head.sha);
    if (kind === 'swap' && other)
      for (const [a, b] of [
        [head, other],
        [other, head],
      ])
        store.save(a.id, b.path, a.sha);
    if (kind === 'move' && !store.isTaken(to, head.id)) store.save(head.id, to, head.sha);
  }

  change(change) {
    return change.isLocal ? this.changeFolder(change) : this.changeStore(change);
  }

  plan(remote = this.store.remote) {
    return plan({ base: this.ledger.base, local: [...this.files.values()], remote });
  }

  upload(step, losesAnswer) {
    if (step.type === 'put' && this.files.get(step.local.path)?.sha !== step.local.sha) return;
    const before = this.store.remote;
    const result = this.store.write(writeOf(step, step.local?.sha));
    for (const { id, sha } of before) {
      const now = linesOf(this.store.heads.get(id)?.sha ?? '');
      demand(
        linesOf(sha).every((line) => now.includes(line) || this.seen.has(line)),
        `Erased unseen text of ${id}.`,
      );
    }
    if (!losesAnswer) this.ledger.answered(step, result);
  }

  take(step) {
    if (step.type === 'pull' || step.type === 'drop') {
      const { path } = step.remote ?? step.base;
      const file = this.files.get(path);
      if (file?.sha !== step.base?.sha || !this.isFree(path, path)) return;
      demand(!file || linesOf(file.sha).every((line) => this.store.holds(line)), `Lost the last copy of ${path}.`);
      if (step.type === 'pull') this.put(path, step.remote.sha);
      else this.files.delete(path);
    }
    this.ledger.taken(step);
  }

  /** One plan, shuffled, with the changes landing between its steps. A flush plans as if the store were empty. */
  round({ changes = [], mishap = 'none' } = {}) {
    const saved = this.ledger.base;
    const steps = mishap === 'flush' ? this.plan([]).filter(({ type }) => type === 'put') : this.plan();
    const events = [...steps, ...changes].map((event) => ({ event, turn: this.random.next().value }));
    for (const { event, turn } of events.toSorted((a, b) => a.turn - b.turn)) {
      if (!event.type) this.change(event);
      else if (mishap === 'cut short' && turn % 2) continue;
      else if (['put', 'delete'].includes(event.type)) this.upload(event, mishap === 'lost answers' && turn % 2);
      else this.take(event);
    }
    if (mishap === 'crash') this.ledger = new Ledger(saved);
    if (mishap === 'lost ledger') this.ledger = new Ledger();
    return steps.length;
  }

  settle() {
    for (let rounds = 0; this.round() > 0; rounds++) demand(rounds < 10, 'It does not end.');
    expect(textsOf(this.files.values())).toEqual(textsOf(this.store.remote));
    expect(textsOf(this.ledger.base)).toEqual(textsOf(this.store.remote));
  }
}

const textsOf = (files) => [...files].map(({ path, sha }) => `${path} ${sha}`).sort();

const path = fc.constantFrom(...PATHS);
const change = fc.record({
  isLocal: fc.boolean(),
  kind: fc.constantFrom('edit', 'edit', 'edit', 'delete', 'move', 'move', 'swap', 'copy'),
  from: path,
  to: path,
  line: fc.nat(2),
});
const changes = fc.array(change, { maxLength: 12 });
const mishap = fc.constantFrom('none', 'none', 'flush', 'cut short', 'lost answers', 'crash', 'lost ledger');
const order = fc.nat().map(function* (seed) {
  for (let state = (seed % 65_536) + 1; ;) yield (state = (state * 48_271) % 2_147_483_647);
});

function synced(paths, random) {
  const world = new Simulation(random);
  for (const from of paths) world.changeStore({ from });
  world.settle();
  return world;
}

describe('the planner', () => {
  const start = fc.array(path, { minLength: 3, maxLength: 8 });

  it('ends, converges and loses no edit, whatever changes and fails meanwhile', () => {
    const rounds = fc.array(fc.record({ changes, mishap }), { maxLength: 6 });
    const property = fc.property(start, changes, rounds, order, (paths, drift, troubled, random) => {
      const world = synced(paths, random);
      for (const each of drift) world.change(each);
      for (const round of troubled) world.round(round);
      const lines = [...world.files.values()].flatMap(({ sha }) => linesOf(sha));

      world.settle();

      expect(lines.filter((line) => !world.store.holds(line))).toEqual([]);
    });
    fc.assert(property, { numRuns: 2000, seed: 1 });
  });

  it('copies the changes of one side exactly, with no conflict', () => {
    const property = fc.property(start, changes, fc.boolean(), order, (paths, drift, isLocal, random) => {
      const world = synced(paths, random);
      for (const each of drift) world.change({ ...each, isLocal });
      const wanted = textsOf(isLocal ? world.files.values() : world.store.remote);

      world.settle();

      expect([textsOf(world.store.remote), world.store.conflicts]).toEqual([wanted, []]);
    });
    fc.assert(property, { numRuns: 1000, seed: 2 });
  });

  it('moves a file into a folder that takes the name of a deleted one', () => {
    const world = synced(['/a', '/b'], fc.sample(order, { seed: 3, numRuns: 1 })[0]);
    world.changeFolder({ kind: 'delete', from: '/b' });
    world.changeFolder({ kind: 'move', from: '/a', to: '/b/x' });

    expect(world.plan().map(({ type }) => type)).toEqual(['delete']);
    world.settle();
    expect(world.store.remote).toMatchObject([{ id: 'm0', path: '/b/x' }]);
  });

  it('moves two files into folders named after each other', () => {
    const world = synced(['/a', '/b'], fc.sample(order, { seed: 3, numRuns: 1 })[0]);
    for (const [from, to] of [
      ['/a', '/c'],
      ['/b', '/a/x'],
      ['/c', '/b/x'],
    ])
      world.changeFolder({ kind: 'move', from, to });

    world.settle();

    expect(textsOf(world.store.remote)).toEqual(['/a/x t3 t4 t5', '/b/x t0 t1 t2']);
  });

  it("does not undo a colleague's move with an edit that follows its own", () => {
    const world = synced(['/a'], fc.sample(order, { seed: 4, numRuns: 1 })[0]);
    world.changeStore({ kind: 'move', from: '/a', to: '/b' });
    for (const line of [0, 1]) {
      world.changeFolder({ kind: 'edit', from: '/a', line });
      world.round();
    }

    world.settle();

    expect(textsOf(world.store.remote)).toEqual(['/b t3 t4 t2']);
  });

  it('leaves held paths alone, but sends an edit whose memory has moved to one', () => {
    const base = [{ id: 'm', path: '/a', versionId: 'v1', sha: 'old' }];
    const local = [
      { path: '/a', sha: 'new' },
      { path: '/held/new', sha: 'other' },
    ];
    const remote = [{ id: 'm', path: '/held/a', versionId: 'v2', sha: 'old' }];

    expect(plan({ base, local, remote, held: new Set(['/held']) })).toEqual([
      { type: 'put', local: local[0], base: base[0] },
    ]);
  });
});
