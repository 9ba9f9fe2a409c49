import { setTimeout as sleep } from 'node:timers/promises';

export async function untilEmbedded(api) {
  for (;;) {
    const { state, failure, memories } = await api.get('/v1/workspaces/default/embeddings');
    if (failure || memories.refused > 0)
      throw new Error(`The embedding model fails: ${failure ?? 'it refuses memories'}.`);
    if (['off', 'ready'].includes(state)) return;
    await sleep(1000);
  }
}

export async function fillStore(api, documents) {
  const { id } = await api.post('/v1/memory_stores', { name: 'benchmark' });
  for (let start = 0; start < documents.length; start += 100) {
    const writes = documents.slice(start, start + 100).map(({ path, content }) => ({ op: 'put', path, content }));
    await api.post(`/v1/memory_stores/${id}/batch`, { writes });
  }
  const { memory_count: count } = await api.get(`/v1/memory_stores/${id}`);
  if (count !== documents.length) throw new Error(`The store took ${count} of ${documents.length} memories.`);
  await untilEmbedded(api);
  return id;
}

/** The share of questions, in percent, that have an answer among the first `k` hits. */
const recall = (places, k) => (100 * places.filter((place) => place >= 0 && place < k).length) / places.length;

/** Each set gets a store of its own, and is searched through the HTTP API. */
export async function measureRecall(title, sets, api, fts5) {
  const results = [];
  for (const { documents, questions } of sets) {
    const [store, peer] = [await fillStore(api, documents), await fts5.index(documents)];
    for (const { text, answers, kind } of questions) {
      const { data, warnings } = await api.get('/v1/search', { q: text, memory_store_id: store });
      const fallback = warnings.find(({ code }) => code.startsWith('semantic'));
      if (fallback) throw new Error(fallback.message);
      const placeIn = (paths) => paths.findIndex((path) => answers.includes(path));
      results.push({
        kind,
        ours: placeIn(data.map(({ path }) => path)),
        peer: placeIn((await peer.search(text)).paths),
      });
    }
  }
  const figuresOf = (some, who) =>
    [1, 5].map((k) =>
      recall(
        some.map((result) => result[who]),
        k,
      ),
    );
  const kinds = [...new Set(results.flatMap(({ kind }) => kind ?? []))];
  console.log(`\n${title}: recall at 1 and at 5, in percent`);
  for (const kind of [...kinds, 'all']) {
    const some = results.filter((result) => [result.kind, 'all'].includes(kind));
    const [ours, peer] = ['ours', 'peer'].map((who) =>
      figuresOf(some, who)
        .map((figure) => figure.toFixed(1))
        .join(' / '),
    );
    console.log(`  ${`${kind} (${some.length})`.padEnd(18)} Carryover ${ours.padEnd(14)} FTS5 ${peer}`);
  }
  return { ours: figuresOf(results, 'ours'), peer: figuresOf(results, 'peer') };
}
