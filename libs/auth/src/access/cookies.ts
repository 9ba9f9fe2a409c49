import { Injectable } from '@nestjs/common';
import { parse } from 'cookie';
import type { CookieOptions, Request, Response } from 'express';
import { Config } from '#libs/platform';

export const SESSION_COOKIE = 'carryover_session';

/** Cookies that no script reads. Over HTTPS their prefix also keeps a sibling domain from setting them. */
@Injectable()
export class Cookies {
  private readonly prefix: string;
  private readonly options: CookieOptions;

  constructor({ publicUrl }: Config) {
    const secure = publicUrl?.startsWith('https:') ?? false;
    this.prefix = secure ? '__Host-' : '';
    // Not `strict`, or they would be missing on the way back from the identity provider.
    this.options = { httpOnly: true, sameSite: 'lax', secure, path: '/' };
  }

  read(request: Request, name: string): string | undefined {
    return parse(request.get('cookie') ?? '')[this.prefix + name];
  }

  write(response: Response, name: string, value: string, lifetimeMs: number): void {
    response.cookie(this.prefix + name, value, { ...this.options, maxAge: lifetimeMs });
  }

  clear(response: Response, name: string): void {
    response.clearCookie(this.prefix + name, this.options);
  }
}
