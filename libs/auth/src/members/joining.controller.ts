import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import { CreateGroupRule, CreateInvitation, GroupRule, Invitation, pageOf, PageQuery, type Page } from '#libs/contract';
import { Database, Operation } from '#libs/platform';
import { Caller, Requires } from '../access/decorators.js';
import type { Principal } from '../access/principal.js';
import { GroupRules } from './group-rules.js';
import { Invitations } from './invitations.js';
import { TeamChanges } from './team-changes.js';

/** The two ways into a tenant. */
@Controller('v1')
export class JoiningController {
  constructor(
    private readonly db: Database,
    private readonly changes: TeamChanges,
    private readonly invitations: Invitations,
    private readonly rules: GroupRules,
  ) {}

  @Post('invitations')
  @Requires('tenant.administer')
  @Operation('Invite whoever signs in with an email', Invitation)
  invite(@Caller() caller: Principal, @Body({ schema: CreateInvitation }) body: CreateInvitation): Promise<Invitation> {
    return this.changes.make(caller, (tx) => this.invitations.create(tx, caller, body));
  }

  @Get('invitations')
  @Requires('tenant.administer')
  @Operation('List open invitations', pageOf(Invitation))
  listInvitations(
    @Caller() caller: Principal,
    @Query({ schema: PageQuery }) query: PageQuery,
  ): Promise<Page<Invitation>> {
    return this.db.inTenant(caller.tenantId, (tx) => this.invitations.list(tx, query));
  }

  @Delete('invitations/:invitation')
  @Requires('tenant.administer')
  @Operation('Withdraw an invitation, by its id or email', Invitation)
  revokeInvitation(@Caller() caller: Principal, @Param('invitation') invitation: string): Promise<Invitation> {
    return this.changes.make(caller, (tx) => this.invitations.revoke(tx, caller, invitation));
  }

  @Post('group_rules')
  @Requires('tenant.administer')
  @Operation("Map a provider's group or an email domain to a role and workspaces", GroupRule)
  createRule(
    @Caller() caller: Principal,
    @Body({ schema: CreateGroupRule }) body: CreateGroupRule,
  ): Promise<GroupRule> {
    return this.changes.make(caller, (tx) => this.rules.create(tx, caller, body));
  }

  @Get('group_rules')
  @Requires('tenant.administer')
  @Operation('List group rules', pageOf(GroupRule))
  listRules(@Caller() caller: Principal, @Query({ schema: PageQuery }) query: PageQuery): Promise<Page<GroupRule>> {
    return this.db.inTenant(caller.tenantId, (tx) => this.rules.list(tx, query));
  }

  @Delete('group_rules/:rule')
  @Requires('tenant.administer')
  @Operation('Delete a group rule', GroupRule)
  deleteRule(@Caller() caller: Principal, @Param('rule') id: string): Promise<GroupRule> {
    return this.changes.make(caller, (tx) => this.rules.delete(tx, caller, id));
  }
}
