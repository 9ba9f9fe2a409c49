import { Injectable } from '@nestjs/common';
import type { Request, RequestHandler, Response } from 'express';
import passport from 'passport';
import { Strategy } from 'passport-custom';
import { ApiKeys, type Principal } from './api-keys.js';

/** Finds out who sent a request, by trying each of passport's strategies in turn. */
@Injectable()
export class Authenticator {
  // Its own instance: passport's default one is shared by every server in the process.
  private readonly passport = new passport.Authenticator();

  constructor(keys: ApiKeys) {
    const apiKey = new Strategy((request, done) => {
      keys.authenticate(presentedKey(request)).then((principal) => done(null, principal), done);
    });
    this.passport.use('api-key', apiKey);
  }

  identify(request: Request, response: Response): Promise<Principal | undefined> {
    return new Promise((resolve, reject) => {
      const settle = (error: Error | null, principal?: Principal | false): void =>
        error ? reject(error) : resolve(principal || undefined);
      const authenticate = this.passport.authenticate(['api-key'], { session: false }, settle) as RequestHandler;
      void authenticate(request, response, reject);
    });
  }
}

function presentedKey(request: Request): string {
  return /^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1] ?? request.get('x-api-key') ?? '';
}
