import { Body, Controller, Param, Post } from '@nestjs/common';
import { Caller, Requires, workspaceNamed, type Principal } from '#libs/auth';
import { RetentionReport, RunRetention } from '#libs/contract';
import { Database, Operation } from '#libs/platform';
import { retentionOf, Revisions } from '#libs/workspaces';
import { Retention } from './retention.js';

@Controller('v1/workspaces/:workspace/retention')
export class RetentionController {
  constructor(
    private readonly db: Database,
    private readonly revisions: Revisions,
    private readonly retention: Retention,
  ) {}

  @Post()
  @Requires('workspace.administer')
  @Operation('Apply retention now or, in a dry run, count what it would delete', RetentionReport)
  async run(
    @Caller() caller: Principal,
    @Param('workspace') workspace: string,
    @Body({ schema: RunRetention }) { dry_run, descriptor }: RunRetention,
  ): Promise<RetentionReport> {
    const { id } = workspaceNamed(caller, workspace);
    const outcome = dry_run
      ? await this.db.inTenant(caller.tenantId, async (tx) =>
          this.retention.preview(
            tx,
            id,
            retentionOf(descriptor ?? (await this.revisions.getActive(tx, id)).descriptor),
          ),
        )
      : await this.retention.apply(caller.tenantId, id);
    return { type: 'retention_report', workspace_id: id, dry_run, ...outcome };
  }
}
