import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { STOP_WORDS } from '../../../dist/libs/search/src/text/english.js';

/** Porter stems, and the query as an OR of its words, less the same stop words as ours. */
export function startFts5() {
  const script = fileURLToPath(new URL('fts5.py', import.meta.url));
  const child = spawn('python3', [script], { stdio: ['pipe', 'pipe', 'inherit'] });
  child.on('error', () => console.error('The search benchmark needs python3, for its SQLite.'));
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function ask(request) {
    child.stdin.write(`${JSON.stringify(request)}\n`);
    const { value, done } = await answers.next();
    if (done) throw new Error('SQLite has stopped.');
    return JSON.parse(value);
  }
  let tables = 0;
  return {
    async index(documents) {
      const table = `t${tables++}`;
      const { version } = await ask({ table, documents });
      const search = (text) => {
        const words = (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !STOP_WORDS.has(word));
        return ask({ table, match: [...new Set(words)].map((word) => `"${word}"`).join(' OR ') });
      };
      return { version, search };
    },
    stop: () => child.stdin.end(),
  };
}
