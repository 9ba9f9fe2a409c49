// `npm run bench` runs every part, and `npm run bench -- sync` that one.
import { parts } from './support.mjs';

const PARTS = ['requests', 'peer', 'hooks', 'sync', 'loop', 'import', 'search', 'embeddings', 'scale', 'streams'];

if (parts.some((part) => !PARTS.includes(part))) {
  console.error(`The parts are: ${PARTS.join(', ')}.`);
  process.exit(2);
}
for (const part of parts.length > 0 ? parts : PARTS) await import(`./${part}.mjs`);
