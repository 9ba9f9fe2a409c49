import type { z } from 'zod';
import { ERRORS, type ErrorCode } from '#libs/contract';

interface AppErrorOptions {
  /** In place of the catalogue's text. It is sent to the caller, so it never holds a dependency's words. */
  message?: string;
  /** Sent in `error.details`. */
  details?: Record<string, unknown>;
  /** Sent directly in `error`, where the Managed Agents format asks for that. */
  fields?: Record<string, unknown>;
  headers?: Record<string, string>;
  /** Logged, never sent. */
  cause?: unknown;
}

export class AppError extends Error {
  override readonly name = 'AppError';
  readonly details: Record<string, unknown>;
  readonly fields: Record<string, unknown>;
  readonly headers: Record<string, string>;

  constructor(
    readonly code: ErrorCode,
    { message = ERRORS[code].message, details = {}, fields = {}, headers = {}, cause }: AppErrorOptions = {},
  ) {
    super(message, { cause });
    this.details = details;
    this.fields = fields;
    this.headers = headers;
  }

  /** What a caller may be told of any failure. */
  static from(error: unknown): AppError {
    return error instanceof AppError ? error : new AppError('internal', { cause: error });
  }
}

/** An error, what caused it, and so on. */
export function causesOf(error: unknown): object[] {
  if (typeof error !== 'object' || error === null) return [];
  return [error, ...causesOf('cause' in error ? error.cause : undefined)];
}

export function forbidden(message: string): AppError {
  return new AppError('auth_forbidden', { message });
}

/** The same answer whether the object is missing, another tenant's or private, so it never repeats the id. */
export function notFound(subject: string): AppError {
  return new AppError('not_found', { message: `${subject} not found.` });
}

export function notSupported(feature: string): AppError {
  return new AppError('not_supported', { message: `Carryover does not support ${feature}.` });
}

interface Issue {
  message: string;
  path?: readonly (PropertyKey | { key: PropertyKey })[];
  /** What is wrong with a record's key, of which the message says only that it is. */
  issues?: readonly Issue[];
}

const ISSUES_SHOWN = 5;
const ISSUE_LENGTH = 300;
const KEY_LENGTH = 100;

export function invalid(issues: readonly Issue[]): AppError {
  const described = issues.slice(0, ISSUES_SHOWN).map(({ path = [], message: summary, issues: [cause] = [] }) => {
    const message = cause ? `${summary}: ${cause.message}` : summary;
    const field = path.map((step) => String(typeof step === 'object' ? step.key : step).slice(0, KEY_LENGTH)).join('.');
    return (field ? `${field}: ${message}` : message).slice(0, ISSUE_LENGTH).toWellFormed();
  });
  const more = issues.length > ISSUES_SHOWN ? ` (and ${issues.length - ISSUES_SHOWN} more)` : '';
  return new AppError('invalid_request', { message: described.join('; ') + more });
}

/** For input that no route's schema has checked. */
export function parse<Value>(schema: z.ZodType<Value>, input: unknown): Value {
  const result = schema.safeParse(input);
  if (!result.success) throw invalid(result.error.issues);
  return result.data;
}
