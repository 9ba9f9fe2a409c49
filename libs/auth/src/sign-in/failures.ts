import * as oidc from 'openid-client';
import { AppError, causesOf } from '#libs/platform';
import { scrubText } from '#libs/redaction';

// What the library or the provider said is logged, and only our own words are shown.

export function signInFailed(message: string, cause = new Error(message)): AppError {
  return new AppError('sign_in_failed', { message, cause });
}

const CHECKS: [RegExp, string][] = [
  [/"iss"/, "The answer came from another issuer than this server's provider."],
  [/"aud"|"azp"/, "The provider's token was made for another audience than this server."],
  [/"state"|"nonce"/, "The provider's answer belongs to another sign-in. Start again."],
  [/"exp"|"nbf"|"iat"/, "The provider's token has expired, or its clock and this server's differ."],
  [/signature|verification key|"alg"/, "The provider's token is not signed with one of its keys."],
];

const OAUTH_ERRORS: Record<string, string> = {
  access_denied: 'The sign-in was cancelled, or the provider refused it.',
  invalid_grant: 'The code from the provider has expired or has been used. Start again.',
  invalid_client: "The provider does not accept this server's client id or secret. Tell an admin.",
  unauthorized_client: "The provider does not accept this server's client id or secret. Tell an admin.",
  invalid_scope: 'The provider does not know a scope that this server asks for. Tell an admin.',
};

const wordsOf = (error: unknown): string =>
  causesOf(error)
    .map((cause) => (cause instanceof Error ? cause.message : ''))
    .join('\n');

/** The library's errors carry the provider's whole answer, tokens included. */
const summaryOf = (error: unknown): Error => new Error(wordsOf(error).trim());

export function providerRefused(code: string, description: unknown = ''): AppError {
  const known = Object.hasOwn(OAUTH_ERRORS, code) ? OAUTH_ERRORS[code] : undefined;
  return signInFailed(
    known ?? 'The provider refused the sign-in.',
    new Error(scrubText(`${code} ${String(description)}`.slice(0, 500))),
  );
}

export function exchangeFailure(error: unknown): AppError {
  const causes = causesOf(error);
  const own = causes.find((cause) => cause instanceof AppError);
  if (own) return own;
  if (error instanceof oidc.ResponseBodyError) return providerRefused(error.error, error.error_description);
  if (error instanceof oidc.WWWAuthenticateChallengeError) return providerRefused('invalid_client');

  const failedCheck = CHECKS.find(([pattern]) => pattern.test(wordsOf(error)));
  if (failedCheck) return signInFailed(failedCheck[1], summaryOf(error));
  const status = causes.find((cause) => cause instanceof Response)?.status;
  const hasAnswered = status
    ? status < 500
    : error instanceof oidc.ClientError && /^OAUTH_(?!TIMEOUT|ABORT)/.test(error.code ?? '');
  if (!hasAnswered) return new AppError('provider_unavailable', { cause: summaryOf(error) });
  return signInFailed(
    "The provider's answer is not valid. Start again, and tell an admin if this goes on.",
    summaryOf(error),
  );
}

export function userInfoFailure(error: unknown): AppError {
  if (!(error instanceof oidc.WWWAuthenticateChallengeError)) return exchangeFailure(error);
  return signInFailed('The provider would not give your email and groups. Tell an admin.', summaryOf(error));
}

export function discoveryFailure(error: unknown): AppError {
  const own = causesOf(error).find((cause) => cause instanceof AppError);
  if (own) return own;
  if (error instanceof oidc.ClientError && error.code === 'OAUTH_JSON_ATTRIBUTE_COMPARISON_FAILED') {
    return signInFailed('The provider calls itself by another issuer than the one that is set here.', summaryOf(error));
  }
  return new AppError('provider_unavailable', { cause: summaryOf(error) });
}
