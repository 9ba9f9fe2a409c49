import { Controller, Post, Res } from '@nestjs/common';
import type { Response } from 'express';
import { Database, Operation, TakesForm } from '#libs/platform';
import { Cookies, SESSION_COOKIE } from '../access/cookies.js';
import { Caller, Requires } from '../access/decorators.js';
import type { Principal } from '../access/principal.js';
import { Credentials } from '../credentials/credentials.js';

@Controller()
export class SignOutController {
  constructor(
    private readonly db: Database,
    private readonly credentials: Credentials,
    private readonly cookies: Cookies,
  ) {}

  @Post('auth/logout')
  @Requires('self')
  @TakesForm()
  @Operation('End the browser session or token that this request is made with. An API key is left as it is')
  async logout(@Caller() caller: Principal, @Res() response: Response): Promise<void> {
    const { tenantId, apiKeyId: id, via } = caller;
    const ends = id !== null && via !== 'key';
    if (ends) await this.db.inTenant(tenantId, (tx) => this.credentials.revoke(tx, caller, { id }, 'signed out'));
    if (via !== 'browser') return void response.json({ type: 'signed_out', ended: ends });
    this.cookies.clear(response, SESSION_COOKIE);
    response.redirect(303, '/');
  }
}
