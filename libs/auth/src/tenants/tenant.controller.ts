import { Body, Controller, Get, Post } from '@nestjs/common';
import { Tenant, UpdateTenant } from '#libs/contract';
import { Database, Operation } from '#libs/platform';
import { Caller, Requires } from '../access/decorators.js';
import type { Principal } from '../access/principal.js';
import { TeamChanges } from '../members/team-changes.js';
import { Tenants } from './tenants.js';

@Controller('v1/tenant')
export class TenantController {
  constructor(
    private readonly db: Database,
    private readonly changes: TeamChanges,
    private readonly tenants: Tenants,
  ) {}

  @Get()
  @Requires('member.read')
  @Operation("The tenant's settings, limits and use of storage", Tenant)
  get(@Caller() caller: Principal): Promise<Tenant> {
    return this.db.inTenant(caller.tenantId, (tx) => this.tenants.describe(tx));
  }

  @Post()
  @Requires('tenant.administer')
  @Operation("Change the tenant's settings", Tenant)
  update(@Caller() caller: Principal, @Body({ schema: UpdateTenant }) body: UpdateTenant): Promise<Tenant> {
    return this.changes.make(caller, async (tx) => {
      await this.tenants.setSignInLifetime(tx, caller, body.sign_in_lifetime_seconds);
      return this.tenants.describe(tx);
    });
  }
}
