import { Controller, Get } from '@nestjs/common';
import { Me } from '#libs/contract';
import { Operation } from '#libs/platform';
import type { Actor } from './actor.js';
import { Caller, Requires } from './decorators.js';
import { Tenants } from './tenants.js';

@Controller('v1/me')
export class MeController {
  constructor(private readonly tenants: Tenants) {}

  @Get()
  @Requires('workspace.read')
  @Operation('Who the credential belongs to', Me)
  async get(@Caller() actor: Actor): Promise<Me> {
    const { id, slug } = await this.tenants.get(actor.tenantId);
    return {
      type: 'me',
      tenant: { id, slug },
      member: { id: actor.memberId, email: actor.email, role: actor.role },
      workspace_id: actor.workspaceId,
      api_key_id: actor.apiKeyId,
    };
  }
}
