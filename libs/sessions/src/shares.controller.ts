import { Body, Controller, Get, Param, Post } from '@nestjs/common';
import { Caller, Requires, type Actor } from '#libs/auth';
import { SessionShares, ShareSession } from '#libs/contract';
import { Operation } from '#libs/platform';
import { SharesService } from './shares.service.js';

@Controller('v1/sessions/:id')
export class SharesController {
  constructor(private readonly shares: SharesService) {}

  @Get('shares')
  @Requires('session.read')
  @Operation('Whom your session is shared with', SessionShares)
  get(@Caller() actor: Actor, @Param('id') id: string): Promise<SessionShares> {
    return this.shares.get(actor, id);
  }

  @Post('share')
  @Requires('session.use')
  @Operation('Let a member, or the whole workspace, read your session', SessionShares)
  share(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: ShareSession }) body: ShareSession,
  ): Promise<SessionShares> {
    return this.shares.share(actor, id, body.with_user);
  }

  @Post('unshare')
  @Requires('session.use')
  @Operation('Take one share back', SessionShares)
  unshare(
    @Caller() actor: Actor,
    @Param('id') id: string,
    @Body({ schema: ShareSession }) body: ShareSession,
  ): Promise<SessionShares> {
    return this.shares.unshare(actor, id, body.with_user);
  }
}
