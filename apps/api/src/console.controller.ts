import { randomBytes } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { extname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Controller, Get, Param, Req, Res } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { AppError, PACKAGE_ROOT, Public } from '#libs/platform';

const BUILT = new URL('dist/console/', PACKAGE_ROOT);
const ASSETS = fileURLToPath(new URL('assets', BUILT));
const SUFFIXES: Record<string, string> = { br: '.br', gzip: '.gz' };

const policyWith = (nonce: string): string =>
  [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self'",
    "font-src 'self'",
    "connect-src 'self'",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join('; ');

/** The console's files. They hold nothing of any tenant: all that it shows comes through the API. */
@Controller()
@ApiExcludeController()
export class ConsoleController {
  @Get(['', 'w/*view', 'tenant{/*view}'])
  @Public()
  async page(@Res() response: Response): Promise<void> {
    const nonce = randomBytes(16).toString('base64url');
    const page = await readFile(new URL('index.html', BUILT), 'utf8');
    response.set({
      'content-security-policy': policyWith(nonce),
      'cross-origin-opener-policy': 'same-origin',
      'referrer-policy': 'same-origin',
    });
    response.type('html').send(page.replace('{{nonce}}', nonce));
  }

  /** A file's name holds a hash of its content, so a browser may keep it for good. */
  @Get('assets/:name')
  @Public()
  async asset(@Param('name') name: string, @Req() request: Request, @Res() response: Response): Promise<void> {
    const encoding = /\.(js|css)$/.test(name) && request.acceptsEncodings(Object.keys(SUFFIXES));
    const file = /^[\w-][\w.-]*$/.test(name) && name + (encoding ? SUFFIXES[encoding] : '');
    const bytes = file && (await readFile(`${ASSETS}/${file}`).catch(() => undefined));
    if (!bytes) throw new AppError('not_found', { message: 'No such file. Reload the console.' });
    response.set({ 'cache-control': 'public, max-age=31536000, immutable', vary: 'accept-encoding' });
    if (encoding) response.set('content-encoding', encoding);
    response.type(extname(name)).send(bytes);
  }
}
