import type { CheckFailure } from '#libs/contract';

/** Each says what to do in the console. The command line has its own words, which name commands. */
export const FAILURES: Record<CheckFailure, string> = {
  descriptor_unsupported: 'This server cannot read the active revision. Upgrade the server, or publish another.',
  secret_missing: 'The secret that it names is not set. Set it under Secrets.',
  secret_unreadable: 'Its secret cannot be read. Set it again or, if it is a file, see that the server may read it.',
  file_not_allowed: 'Its file is outside the folders that an operator has allowed for this tenant.',
  file_missing: 'Its file is not on the server.',
  store_missing: 'The workspace no longer has this store. Take it out of the descriptor.',
  url_unsupported:
    'Its secret must be a postgres:// URL with a user and a host, and an sslmode of disable, require or verify-full.',
  egress_refused: 'The server may not call that address. An operator can allow it.',
  unreachable: 'The server could not connect to it.',
  timed_out: 'No answer came in time.',
  credentials_refused: 'It refused the credentials. Replace the secret that it names.',
  bad_answer: 'It answered, but not with success.',
  bad_vectors: 'Its answer held no usable vectors. Check the URL, the model and its dimensions.',
  rate_limited: 'It is limiting requests.',
  reindexing: 'Memories are being indexed again, for a new model.',
};
