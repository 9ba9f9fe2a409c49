// What a failed model call means for its step: which fault it is, and whether to try again.
import { AppError, causesOf } from '#libs/platform';
import { StepFault } from './model.js';

const LONGEST_WAIT_MS = 60_000;

interface Refused {
  statusCode?: number;
  responseBody?: string;
  responseHeaders?: Record<string, string>;
}

const TOO_LONG = /prompt is too long|context[ _](?:length|window|size|limit)|maximum context|too many tokens/i;

export function faultOf(error: unknown): StepFault {
  const causes = causesOf(error);
  const own = causes.find((cause) => cause instanceof StepFault);
  if (own) return own;
  if (causes.some((cause) => cause instanceof AppError && cause.code === 'egress_refused'))
    return new StepFault('model_address_refused');

  const { statusCode: status = 0, responseBody = '', responseHeaders } = (causes[0] ?? {}) as Refused;
  const askedMs = Number(responseHeaders?.['retry-after-ms'] ?? Number(responseHeaders?.['retry-after']) * 1000);
  const retry = { afterMs: askedMs >= 0 ? Math.min(askedMs, LONGEST_WAIT_MS) : undefined };
  if (status === 429) return new StepFault('model_rate_limited', retry, status);
  if (status === 503 || status === 529) return new StepFault('model_overloaded', retry, status);
  if (status < 300 || status >= 500 || status === 408 || status === 409)
    return new StepFault('model_unreachable', retry, status);
  if (status === 401 || status === 403) return new StepFault('model_key_refused', undefined, status);
  const isTooLong = status === 413 || TOO_LONG.test(responseBody);
  return new StepFault(isTooLong ? 'conversation_too_long' : 'model_request_refused', undefined, status);
}
