import { Body, Controller, Delete, Get, Param, Put } from '@nestjs/common';
import { z } from 'zod';
import { Caller, Requires, type Actor } from '#libs/auth';
import { pageOf, PutSecret, Secret, SecretName, type Page } from '#libs/contract';
import { Operation, parse } from '#libs/platform';
import { Secrets } from './secrets.js';

@Controller('v1/secrets')
export class SecretsController {
  constructor(private readonly secrets: Secrets) {}

  @Get()
  @Requires('workspace.administer')
  @Operation("List the names of the workspace's secrets", pageOf(Secret))
  async list(@Caller() actor: Actor): Promise<Page<Secret>> {
    return { data: await this.secrets.list(actor), next_page: null };
  }

  @Put(':name')
  @Requires('workspace.administer')
  @Operation('Set a secret. It is never read back', Secret)
  put(
    @Caller() actor: Actor,
    @Param('name') name: string,
    @Body({ schema: PutSecret }) { value }: PutSecret,
  ): Promise<Secret> {
    return this.secrets.put(actor, parse(z.object({ name: SecretName }), { name }).name, value);
  }

  @Delete(':name')
  @Requires('workspace.administer')
  @Operation('Delete a secret', Secret)
  delete(@Caller() actor: Actor, @Param('name') name: string): Promise<Secret> {
    return this.secrets.delete(actor, name);
  }
}
