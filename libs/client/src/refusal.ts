import type { IncomingMessage } from 'node:http';
import type { ErrorResponse } from '#libs/contract';
import { ApiError } from './errors.js';
import { isToken, type SignIn } from './sign-in.js';

function describeUnauthorized({ url, key, who }: SignIn): string {
  const login = `\`carryover login ${url}${who ? ` --tenant ${who.tenant.slug}` : ''}\``;
  if (!who) return `${url} does not accept the key in CARRYOVER_API_KEY. Replace it, or unset it and run ${login}.`;
  if (isToken(key)) return `Your sign-in has expired or was ended. Run ${login}.`;
  return `${url} does not accept the saved API key. Run ${login}, or add --key with a new one.`;
}

/** The header holds seconds or a date. */
function retryAfterMs({ headers }: IncomingMessage): number | undefined {
  const value = headers['retry-after'] ?? '';
  const wait = /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return wait > 0 ? wait : undefined;
}

/** An answer that is no success, in words that say what to do about it. */
export function refusalOf(signIn: SignIn, response: IncomingMessage, body: unknown): ApiError {
  const { statusCode: status = 0 } = response;
  const refusal = (code: string | undefined, message: string): ApiError =>
    new ApiError(status, code, message, body, retryAfterMs(response));

  const error = (body as Partial<ErrorResponse> | null | undefined)?.error;
  const code = error?.details?.error_code;
  if (!error || typeof code !== 'string')
    return refusal(undefined, `${signIn.url} answered with HTTP ${status}, but not as Carryover does.`);
  if (status === 401) return refusal(code, describeUnauthorized(signIn));
  if (signIn.workspace && error.details.resource === 'workspace') {
    // A code of its own, since a caller may take `not_found` to be about what it asked for.
    const message = `You are in no workspace "${signIn.workspace}". \`carryover workspace list\` shows yours.`;
    return refusal('workspace_not_found', message);
  }
  return refusal(code, error.message);
}
