import { Controller, Get, Param } from '@nestjs/common';
import { Caller, Requires, workspaceNamed, type Actor } from '#libs/auth';
import { DailyUsage, pageOf, UsageShare, type Page } from '#libs/contract';
import { Database, Operation } from '#libs/platform';
import { Budgets } from './loop/budgets.js';

@Controller('v1/workspaces/:workspace')
export class UsageController {
  constructor(
    private readonly db: Database,
    private readonly budgets: Budgets,
  ) {}

  @Get('usage')
  @Requires('session.read')
  @Operation("The tokens that a workspace's hosted sessions have used, by day, latest first", pageOf(DailyUsage))
  async list(@Caller() actor: Actor, @Param('workspace') name: string): Promise<Page<DailyUsage>> {
    const { id } = workspaceNamed(actor, name);
    return { data: await this.db.inTenant(actor.tenantId, (tx) => this.budgets.listDays(tx, id)), next_page: null };
  }

  @Get('usage/shares')
  @Requires('workspace.administer')
  @Operation("A workspace's tokens by day, member and model, latest first", pageOf(UsageShare))
  async listShares(@Caller() actor: Actor, @Param('workspace') name: string): Promise<Page<UsageShare>> {
    const { id } = workspaceNamed(actor, name);
    return { data: await this.db.inTenant(actor.tenantId, (tx) => this.budgets.listShares(tx, id)), next_page: null };
  }
}
