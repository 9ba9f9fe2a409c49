// `npm run fuzz [-- TARGET… --seed N --runs N --timed N]` looks for input that breaks a parser or makes it slow.
import { parseArgs } from 'node:util';
import { Random } from './random.mjs';
import { Transcripts } from './records.mjs';
import { TARGETS } from './targets.mjs';
import { sourceOf, Texts, wordsIn } from './text.mjs';

const [SHORT, LONG] = [4000, 32_000];
/** Linear time grows 8 times from the one length to the other, and quadratic 64 times. */
const MOST_GROWTH = 24;
/** Below this, a ratio is noise. */
const LEAST_MS = 30;
const MOST_REPORTED = 3;

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    seed: { type: 'string', default: String(Date.now() % 1e6) },
    runs: { type: 'string', default: '10000' },
    timed: { type: 'string', default: '300' },
  },
});
if (positionals.some((name) => !(name in TARGETS))) {
  console.error(`The targets are: ${Object.keys(TARGETS).join(', ')}.`);
  process.exit(2);
}

/** Processor time, which other work on the machine does not add to. */
function millisecondsOf(run, input) {
  const before = process.cpuUsage();
  run(input);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

function demandLinear(run, inputOf) {
  const best = (length) => Math.min(...[1, 2, 3].map(() => millisecondsOf(run, inputOf(length))));
  if (millisecondsOf(run, inputOf(LONG)) < LEAST_MS) return;
  const [short, long] = [best(SHORT), best(LONG)];
  if (long < LEAST_MS || long < short * MOST_GROWTH) return;
  throw new Error(
    `Repeated to ${SHORT} characters it takes ${short.toFixed(1)} ms, and to ${LONG} ${long.toFixed(0)} ms`,
  );
}

function* faultsOf({ sources, takes, run }) {
  const random = new Random(Number(values.seed));
  const texts = new Texts(random, wordsIn(sourceOf(sources)));
  const transcripts = takes === 'records' && new Transcripts(random, texts);
  function* attempt(check, shown) {
    try {
      check();
    } catch (error) {
      yield `${JSON.stringify(shown)}\n    ${error.stack.split('\n', 2).join('')}`;
    }
  }
  for (let left = Number(values.runs); left > 0; left--) {
    const input = transcripts ? transcripts.next(run) : texts.short();
    yield* attempt(() => run(input), input);
  }
  for (let left = Number(values.timed); left > 0; left--) {
    const inputOf = (transcripts || texts).pumped();
    yield* attempt(() => demandLinear(run, inputOf), inputOf(24));
  }
}

console.log(`Seed ${values.seed}`);
for (const name of positionals.length > 0 ? positionals : Object.keys(TARGETS)) {
  const faults = [];
  for (const fault of faultsOf(TARGETS[name])) if (faults.push(fault) === MOST_REPORTED) break;
  console.log([`${name}: ${faults.length > 0 ? 'FAILED' : 'ok'}`, ...faults].join('\n  '));
  if (faults.length > 0) process.exitCode = 1;
}
