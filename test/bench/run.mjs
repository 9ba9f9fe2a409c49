// `npm run bench` runs every part, and `npm run bench -- sync` that one.
const PARTS = ['hooks', 'sync', 'loop', 'import'];

const chosen = process.argv.slice(2);
if (chosen.some((part) => !PARTS.includes(part))) {
  console.error(`The parts are: ${PARTS.join(', ')}.`);
  process.exit(2);
}
for (const part of chosen.length > 0 ? chosen : PARTS) await import(`./${part}.mjs`);
