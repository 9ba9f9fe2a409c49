import { shortId, type Check, type CheckFailure, type Readiness } from '#libs/contract';
import { report, type JsonOption } from '../output.js';
import { getTarget } from './target.js';

export const FAILURES: Record<CheckFailure, string> = {
  descriptor_unsupported: 'This server cannot read the active revision. Upgrade the server, or apply another.',
  secret_missing: 'The secret that it names is not set. Set it with `carryover secret set NAME`.',
  secret_unreadable:
    "Its secret cannot be read. Set it again or, if it is a file, see that it holds text and that the server's user may read it.",
  file_not_allowed:
    'Its file is outside the folders that this tenant may use. An operator can allow one with `carryover admin tenant secret-roots`.',
  file_missing: 'Its file is not on the server. Put it there, or correct the path.',
  store_missing: 'The workspace no longer has this store. Take it out of the descriptor.',
  url_unsupported:
    'Its secret must be a postgres:// URL with a user and a host, and an sslmode of disable, require or verify-full. Set it again.',
  egress_refused: 'The server may not call that address. An operator can add it to CARRYOVER_EGRESS_ALLOW.',
  unreachable: 'The server could not connect. Check the address, and that the service runs.',
  timed_out: "No answer came in time. Check the service, or raise the probe's timeout.",
  credentials_refused: 'The service refused the credentials. Correct the secret that the probe names.',
  bad_answer: 'The service answered, but not with success. Check its health, and the URL.',
  bad_vectors:
    'The answer did not hold a usable vector of the right dimensions for each text. Check the URL, the model and `dimensions`.',
  rate_limited: 'The service is limiting requests.',
  reindexing: 'Memories are being indexed again, for a new model. See `carryover workspace embeddings`.',
};

function describeCheck({ field, name, failure }: Check): string {
  const subject = name ? `${name} (${field})` : field || 'The descriptor';
  // A later server may have more codes.
  return failure ? `FAILED  ${subject}: ${FAILURES[failure] ?? failure}` : `ok      ${subject}`;
}

export async function readiness(named: string | undefined, options: JsonOption & { refresh?: boolean }): Promise<void> {
  const { api, path, name } = await getTarget(named);
  const result = await api.get<Readiness>(`${path}/readiness`, { refresh: options.refresh });
  report(options, result, ({ ready, revision_id, checks, message }) =>
    [
      `${name} is ${ready ? 'ready' : 'not ready'}, at revision ${shortId(revision_id)}.`,
      ...(checks?.map(describeCheck) ?? (message ? [message] : [])),
    ].join('\n'),
  );
  if (!result.ready) process.exitCode = 1;
}

export async function prewarm(named: string | undefined, options: JsonOption): Promise<void> {
  const { api, path, name } = await getTarget(named);
  report(options, await api.post(`${path}/prewarm`), () => `A worker will check the readiness of ${name}.`);
}
