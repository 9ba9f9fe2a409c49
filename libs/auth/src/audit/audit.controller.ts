import { once } from 'node:events';
import { Controller, Get, Query, Res } from '@nestjs/common';
import type { Response } from 'express';
import { AuditEntry, ExportAudit, ListAudit, pageOf, type Page } from '#libs/contract';
import { Operation } from '#libs/platform';
import { Caller, Requires } from '../access/decorators.js';
import type { Principal } from '../access/principal.js';
import { AuditService } from './audit.service.js';

const CONTENT_TYPES = { csv: 'text/csv', jsonl: 'application/jsonl' };

@Controller('v1/audit')
export class AuditController {
  constructor(private readonly audit: AuditService) {}

  @Get()
  @Requires('audit.read')
  @Operation('List the audit log', pageOf(AuditEntry))
  list(@Caller() caller: Principal, @Query({ schema: ListAudit }) query: ListAudit): Promise<Page<AuditEntry>> {
    return this.audit.list(caller, query);
  }

  @Get('export')
  @Requires('audit.read')
  @Operation('Download the audit log as CSV or JSON Lines')
  async export(
    @Caller() caller: Principal,
    @Query({ schema: ExportAudit }) query: ExportAudit,
    @Res() response: Response,
  ): Promise<void> {
    const closed = new Promise((resolve) => response.once('close', resolve));
    for await (const chunk of this.audit.export(caller, query)) {
      if (response.closed) return;
      if (!response.headersSent) response.attachment(`audit.${query.format}`).type(CONTENT_TYPES[query.format]);
      if (!response.write(chunk)) await Promise.race([once(response, 'drain'), closed]);
    }
    response.end();
  }
}
