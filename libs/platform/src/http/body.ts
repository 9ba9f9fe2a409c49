import { getHeapStatistics } from 'node:v8';
import { Injectable } from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Request } from 'express';
import readBody from 'raw-body';
import { LIMITS } from '#libs/contract';
import { AppError } from '../errors.js';
import { FairShares } from '../fair-shares.js';
import { afterHandler } from './adapter.js';
import { Public, TakesForm } from './decorators.js';
import type { Route } from './routes.js';

/** While it is parsed, checked, redacted and stored, a body takes up several times its size. */
const HEAP_BYTES_PER_BODY_BYTE = 16;
const PATIENCE_MS = 30_000;

const roomForBodies = (): number =>
  Math.max(2 * LIMITS.bodyBytes, Math.floor(getHeapStatistics().heap_size_limit / HEAP_BYTES_PER_BODY_BYTE));

/** A large body is left unread until there is room for it, so that no number of them can exhaust the heap. */
@Injectable()
export class BodyReader {
  private readonly room = new FairShares('room for a large body', roomForBodies(), PATIENCE_MS);

  constructor(private readonly reflector: Reflector) {}

  async read(request: Request, route: Route['handler'], tenantId = ''): Promise<unknown> {
    const isForm = this.reflector.get(TakesForm, route);
    const limit = isForm || this.reflector.get(Public, route) ? LIMITS.smallBodyBytes : LIMITS.bodyBytes;
    const size = request.headers['transfer-encoding'] ? limit : Number(request.headers['content-length'] ?? 0);
    if (size > LIMITS.smallBodyBytes && size <= limit) {
      await this.room.take(tenantId, size);
      afterHandler(request, () => this.room.giveBack(tenantId, size));
    }
    const bytes = await read(request, limit);
    return isForm ? Object.fromEntries(new URLSearchParams(bytes.toString())) : parseJson(bytes);
  }
}

async function read(request: Request, limit: number): Promise<Buffer> {
  try {
    return await readBody(request, { limit, length: request.headers['content-length'] });
  } catch (cause) {
    // The rest is discarded. A client that is still sending would see a broken pipe in place of our answer.
    request.resume();
    if ((cause as readBody.RawBodyError).type !== 'entity.too.large') {
      throw new AppError('invalid_request', { message: 'The body was cut short.', cause });
    }
    throw new AppError('body_too_large', { message: `The body is over the limit of ${limit} bytes.` });
  }
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

export function parseJson(bytes: Buffer): unknown {
  if (bytes.length === 0) return {};
  checkShape(bytes);
  let text: string;
  try {
    text = utf8.decode(bytes);
  } catch {
    throw new AppError('invalid_json', { message: 'The body is not UTF-8 text.' });
  }
  try {
    return JSON.parse(text);
  } catch (error) {
    // Only the position: the parser's own message quotes the body.
    const position = /at position \d+/.exec(String(error))?.[0];
    throw new AppError('invalid_json', { message: `The body is not valid JSON${position ? ` ${position}` : ''}.` });
  }
}

const QUOTE = '"'.charCodeAt(0);
const [BACKSLASH, COMMA, OPEN_LIST, OPEN_OBJECT, CLOSE_LIST, CLOSE_OBJECT] = Buffer.from('\\,[{]}');

/** Counts before parsing, since it is the parsed form of such a body that exhausts the stack or the heap. */
function checkShape(bytes: Buffer): void {
  let depth = 0;
  let values = 0;
  for (let index = 0; index < bytes.length; index++) {
    const byte = bytes[index];
    if (byte === QUOTE) index = endOfString(bytes, index);
    else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (byte !== COMMA && ++depth > LIMITS.bodyDepth) throw overLimit(`${LIMITS.bodyDepth} levels of nesting`);
      if (++values > LIMITS.bodyValues) throw overLimit(`${LIMITS.bodyValues} values`);
    }
  }
}

/** The place of the quote that closes the one at `start`, or the end. */
function endOfString(bytes: Buffer, start: number): number {
  for (let end = bytes.indexOf(QUOTE, start + 1); end >= 0; end = bytes.indexOf(QUOTE, end + 1)) {
    let backslashes = 0;
    while (bytes[end - 1 - backslashes] === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return bytes.length;
}

function overLimit(limit: string): AppError {
  return new AppError('limit_exceeded', { message: `The body is over the limit of ${limit}.` });
}
