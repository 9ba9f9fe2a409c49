import { Body, Controller, Delete, Get, Param, Post, Query } from '@nestjs/common';
import {
  AddWorkspaceMember,
  CreateServiceAccount,
  ListMembers,
  Member,
  pageOf,
  UpdateMember,
  type Page,
} from '#libs/contract';
import { Operation } from '#libs/platform';
import { Caller, Requires } from '../access/decorators.js';
import type { Principal } from '../access/principal.js';
import { MembersService } from './members.service.js';

/** In a path, a member is an id, an email or a service account's name, and a workspace is an id or a name. */
@Controller('v1')
export class MembersController {
  constructor(private readonly members: MembersService) {}

  @Get('members')
  @Requires('member.read')
  @Operation('List people and service accounts', pageOf(Member))
  list(@Caller() caller: Principal, @Query({ schema: ListMembers }) query: ListMembers): Promise<Page<Member>> {
    return this.members.list(caller, query);
  }

  @Get('members/:member')
  @Requires('member.read')
  @Operation('Get a member', Member)
  get(@Caller() caller: Principal, @Param('member') member: string): Promise<Member> {
    return this.members.get(caller, member);
  }

  @Post('members/:member')
  @Requires('tenant.administer')
  @Operation("Set a member's role", Member)
  update(
    @Caller() caller: Principal,
    @Param('member') member: string,
    @Body({ schema: UpdateMember }) { role }: UpdateMember,
  ): Promise<Member> {
    return this.members.setRole(caller, member, role);
  }

  @Post('members/:member/reactivate')
  @Requires('tenant.administer')
  @Operation('Let a deactivated member sign in again', Member)
  reactivate(@Caller() caller: Principal, @Param('member') member: string): Promise<Member> {
    return this.members.reactivate(caller, member);
  }

  @Post('service_accounts')
  @Requires('tenant.administer')
  @Operation('Create a member that has keys and cannot sign in', Member)
  createServiceAccount(
    @Caller() caller: Principal,
    @Body({ schema: CreateServiceAccount }) body: CreateServiceAccount,
  ): Promise<Member> {
    return this.members.createServiceAccount(caller, body);
  }

  @Get('workspaces/:workspace/members')
  @Requires('member.read')
  @Operation("List a workspace's members", pageOf(Member))
  listOfWorkspace(
    @Caller() caller: Principal,
    @Param('workspace') workspace: string,
    @Query({ schema: ListMembers }) query: ListMembers,
  ): Promise<Page<Member>> {
    return this.members.list(caller, query, workspace);
  }

  @Post('workspaces/:workspace/members')
  @Requires('tenant.administer')
  @Operation('Add a member to a workspace', Member)
  addToWorkspace(
    @Caller() caller: Principal,
    @Param('workspace') workspace: string,
    @Body({ schema: AddWorkspaceMember }) { member }: AddWorkspaceMember,
  ): Promise<Member> {
    return this.members.addToWorkspace(caller, workspace, member);
  }

  @Delete('workspaces/:workspace/members/:member')
  @Requires('tenant.administer')
  @Operation('Take a member out of a workspace', Member)
  removeFromWorkspace(
    @Caller() caller: Principal,
    @Param('workspace') workspace: string,
    @Param('member') member: string,
  ): Promise<Member> {
    return this.members.removeFromWorkspace(caller, workspace, member);
  }
}
