import type { WorkFailure } from '#libs/contract';

/** The runner cannot serve this session. The server is told the `failure`, and the operator the message. */
export class CannotBegin extends Error {
  constructor(
    readonly failure: WorkFailure,
    message: string,
  ) {
    super(message);
  }
}
