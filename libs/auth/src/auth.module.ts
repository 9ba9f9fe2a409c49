import { Module } from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { AccessGuard } from './access.guard.js';
import { ApiKeys } from './api-keys.js';
import { Authenticator } from './authenticator.js';
import { MeController } from './me.controller.js';
import { Members } from './members.js';
import { Tenants } from './tenants.js';

@Module({
  controllers: [MeController],
  providers: [ApiKeys, Authenticator, Members, Tenants, { provide: APP_GUARD, useClass: AccessGuard }],
  exports: [ApiKeys, Members, Tenants],
})
export class AuthModule {}
