import type { LoggerService } from '@nestjs/common';
import { destination as fileDestination, pino, stdTimeFunctions, type DestinationStream, type Logger } from 'pino';
import { redactText } from '#libs/redaction';
import { workContext } from './context.js';

type Fields = Record<string, unknown>;

/** A write for each line would cost a request a tenth of its time. Lines wait at most this long, and never past an exit. */
const FLUSH_MS = 100;
const standardError = (): DestinationStream =>
  fileDestination({ dest: 2, sync: false, minLength: 4096, periodicFlush: FLUSH_MS });

/** JSON lines on standard error. Lines written during a request or a job carry its ids. */
export class Log {
  private readonly logger: Logger;

  constructor(level: string, destination: DestinationStream = standardError()) {
    this.logger = pino(
      {
        level,
        base: { pid: process.pid },
        timestamp: stdTimeFunctions.isoTime,
        formatters: { level: (label) => ({ level: label }) },
        serializers: { error: describeError },
        mixin: () => ({ ...workContext.getStore()?.ids }),
      },
      destination,
    );
  }

  debug(message: string, fields: Fields = {}): void {
    this.logger.debug(fields, message);
  }

  info(message: string, fields: Fields = {}): void {
    this.logger.info(fields, message);
  }

  warn(message: string, fields: Fields = {}): void {
    this.logger.warn(fields, message);
  }

  error(message: string, fields: Fields = {}): void {
    this.logger.error(fields, message);
  }

  /** Nest's account of its own start-up is only of use when debugging. */
  forNest(): LoggerService {
    return {
      log: (message: unknown) => this.debug(String(message)),
      warn: (message: unknown) => this.warn(String(message)),
      error: (error: unknown) => this.error('framework error', { error }),
    };
  }
}

/** Only chosen fields: a driver's error can carry the row that it refused, or the URL that it connected to. */
function describeError(error: unknown): Fields {
  const { name, message = String(error), stack, code, cause } = Object(error) as Partial<NodeJS.ErrnoException>;
  return {
    name,
    code,
    message: redactText(message),
    stack: stack?.split('\n').flatMap((line) => (/^\s+at /.test(line) ? [line.trim()] : [])),
    cause: cause === undefined ? undefined : describeError(cause),
  };
}
