// Runs before each test file. Node keeps every AsyncLocalStorage that was ever used, and visits each for every new
// promise. Those of earlier files would slow a worker down more and more, and keep those files' modules in memory.
import { AsyncLocalStorage } from 'node:async_hooks';

// Built-in classes, unlike modules and globals, are shared by all the files of a worker.
const { prototype } = AsyncLocalStorage;
const RELEASE = Symbol.for('carryover.releaseStorages');

prototype[RELEASE]?.();

const used = new Set();
const { run } = prototype;

prototype.run = function (...args) {
  used.add(this);
  return run.apply(this, args);
};
prototype[RELEASE] = () => {
  prototype.run = run;
  for (const storage of used) storage.disable();
};
