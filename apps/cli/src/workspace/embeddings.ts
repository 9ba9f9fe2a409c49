import { plural, type CheckFailure, type EmbeddingStatus } from '#libs/contract';
import { report, type JsonOption } from '../output.js';
import { FAILURES } from './readiness.js';
import { getTarget } from './target.js';

const ENDPOINT_FAILURES: Record<CheckFailure, string> = {
  ...FAILURES,
  timed_out: 'No answer came in time. Check the service.',
  credentials_refused: 'The service refused the key. Correct the secret that `api_key` names.',
  bad_answer: "The service answered, but not with success. Check its health, the URL and the model's id.",
};

function describeStatus(
  name: string,
  { state, model, memories, failure, pgvector, scan_limit }: EmbeddingStatus,
): string {
  if (state === 'off') return `${name} has no embedding model, and is searched by words alone.`;
  const { embedded, total, pending, refused } = memories;
  return [
    `${name} has embeddings by ${model} for ${embedded} of ${plural(total, 'memory', 'memories')}.`,
    pending > 0 && `Waiting for a worker: ${pending}.`,
    refused > 0 && `Refused by the endpoint, and found by words alone: ${refused}.`,
    state === 'reindexing' && 'The model has changed. Until it has caught up, hosted sessions cannot start.',
    failure && `The last call failed. ${ENDPOINT_FAILURES[failure] ?? failure}`,
    failure && 'Workers keep trying. To have one try now: carryover workspace prewarm',
    total > scan_limit && !pgvector && `Without pgvector, only a store's newest ${scan_limit} are compared by meaning.`,
  ]
    .filter(Boolean)
    .join('\n');
}

export async function embeddings(named: string | undefined, options: JsonOption): Promise<void> {
  const { api, path, name } = await getTarget(named);
  report(options, await api.get<EmbeddingStatus>(`${path}/embeddings`), (status) => describeStatus(name, status));
}
