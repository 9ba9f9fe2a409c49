import { Controller, Get, Req } from '@nestjs/common';
import type { Request } from 'express';
import { Me } from '#libs/contract';
import { Database, Maintenance, Operation } from '#libs/platform';
import { Tenants } from '../tenants/tenants.js';
import { Caller, Requires } from './decorators.js';
import type { Principal } from './principal.js';
import { chosenWorkspace } from './workspace-choice.js';

@Controller('v1/me')
export class MeController {
  constructor(
    private readonly db: Database,
    private readonly tenants: Tenants,
    private readonly maintenance: Maintenance,
  ) {}

  @Get()
  @Requires('self')
  @Operation('Who the credential belongs to, and what it may do', Me)
  async get(@Caller() caller: Principal, @Req() request: Request): Promise<Me> {
    const [{ id, slug }, maintenance] = await this.db.inTenant(caller.tenantId, (tx) =>
      Promise.all([this.tenants.get(tx), this.maintenance.isActive(tx)]),
    );
    return {
      type: 'me',
      tenant: { id, slug },
      member: { id: caller.memberId, email: caller.email, role: caller.role },
      workspace_id: chosenWorkspace(request, caller)?.workspaceId ?? null,
      workspaces: caller.workspaces.filter(({ isRemoved }) => !isRemoved).map(({ id, name }) => ({ id, name })),
      api_key_id: caller.apiKeyId,
      signed_in_by: caller.via,
      expires_at: caller.expiresAt?.toISOString() ?? null,
      permissions: [...caller.permissions],
      maintenance,
    };
  }
}
