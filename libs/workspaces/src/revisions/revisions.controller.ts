import { Body, Controller, Get, Param, Post, Query } from '@nestjs/common';
import { Caller, Requires, type Principal } from '#libs/auth';
import {
  ActivateRevision,
  DESCRIPTOR_SCHEMA_PATH,
  descriptorJsonSchema,
  pageOf,
  PageQuery,
  PublishRevision,
  Revision,
  WorkspaceRules,
  type Page,
} from '#libs/contract';
import { Operation, Public } from '#libs/platform';
import { RevisionsService } from './revisions.service.js';

const REVISIONS = 'v1/workspaces/:workspace/revisions';

@Controller()
export class RevisionsController {
  private readonly schema = descriptorJsonSchema();

  constructor(private readonly revisions: RevisionsService) {}

  @Post(REVISIONS)
  @Requires('workspace.administer')
  @Operation('Publish a descriptor, and make it the active revision', Revision)
  publish(
    @Caller() caller: Principal,
    @Param('workspace') workspace: string,
    @Body({ schema: PublishRevision }) body: PublishRevision,
  ): Promise<Revision> {
    return this.revisions.publish(caller, workspace, body);
  }

  @Get(REVISIONS)
  @Requires('workspace.administer')
  @Operation('List revisions, from the active one back', pageOf(Revision))
  list(
    @Caller() caller: Principal,
    @Param('workspace') workspace: string,
    @Query({ schema: PageQuery }) query: PageQuery,
  ): Promise<Page<Revision>> {
    return this.revisions.list(caller, workspace, query);
  }

  @Get(`${REVISIONS}/:revision`)
  @Requires('workspace.administer')
  @Operation('Get a revision, by its id or as `active`', Revision)
  get(
    @Caller() caller: Principal,
    @Param('workspace') workspace: string,
    @Param('revision') id: string,
  ): Promise<Revision> {
    return this.revisions.get(caller, workspace, id);
  }

  @Post(`${REVISIONS}/:revision/activate`)
  @Requires('workspace.administer')
  @Operation('Make an earlier revision the active one again', Revision)
  rollBack(
    @Caller() caller: Principal,
    @Param('workspace') workspace: string,
    @Param('revision') id: string,
    @Body({ schema: ActivateRevision }) body: ActivateRevision,
  ): Promise<Revision> {
    return this.revisions.rollBack(caller, workspace, id, body);
  }

  @Get('v1/capture_rules')
  @Requires('self')
  @Operation("What may be captured in each of the caller's workspaces", pageOf(WorkspaceRules))
  async listCaptureRules(@Caller() caller: Principal): Promise<Page<WorkspaceRules>> {
    return { data: await this.revisions.listCaptureRules(caller), next_page: null };
  }

  @Get(DESCRIPTOR_SCHEMA_PATH)
  @Public()
  @Operation("The JSON Schema of a workspace's descriptor")
  getSchema(): object {
    return this.schema;
  }
}
