import { Injectable } from '@nestjs/common';
import { stringify } from 'csv-stringify/sync';
import {
  AuditEntry,
  auditActionsNamed,
  foldAddress,
  type ExportAudit,
  type ListAudit,
  type Page,
} from '#libs/contract';
import { byCreation, Database, mapPage, type Row } from '#libs/platform';
import { AccessWatch } from '../access/access-watch.js';
import type { Principal } from '../access/principal.js';
import { AuditLog } from './audit-log.js';

const EXPORT_PAGE = 1000;

const CSV = {
  columns: AuditEntry.keyof().options.filter((column) => column !== 'type'),
  // A cell that starts like a formula gets an apostrophe before it, and so stays text in a spreadsheet.
  escape_formulas: true,
  quoted_string: true,
  record_delimiter: 'windows',
} as const;

@Injectable()
export class AuditService {
  constructor(
    private readonly db: Database,
    private readonly audit: AuditLog,
    private readonly access: AccessWatch,
  ) {}

  async list(caller: Principal, query: ListAudit): Promise<Page<AuditEntry>> {
    const { action, actor, subject_id } = query;
    const paged = byCreation(query);
    const filters = {
      action: action ? { in: auditActionsNamed(action) } : undefined,
      OR: actor ? [{ actorId: actor }, { actor: foldAddress(actor) }] : undefined,
      subjectId: subject_id,
    };
    const rows = await this.db.inTenant(caller.tenantId, async (tx) => {
      // An export asks for page after page, for as long as its reader likes.
      if (query.page) await this.access.demandStillHeld(tx, caller);
      return tx.prisma.auditEntry.findMany({ where: { ...filters, ...paged.where }, ...paged.args });
    });
    return mapPage(paged.toPage(rows), toAuditEntry);
  }

  /** Oldest first, a page at a time. */
  async *export(caller: Principal, { format, ...filters }: ExportAudit): AsyncGenerator<string> {
    await this.db.inTenant(caller.tenantId, (tx) =>
      this.audit.record(tx, caller, 'audit.export', null, { format, ...filters }),
    );
    // With no byte order mark, Excel reads UTF-8 as the system's old code page.
    if (format === 'csv') yield stringify([], { ...CSV, header: true, bom: true });
    let page: string | undefined;
    do {
      const { data, next_page } = await this.list(caller, { ...filters, order: 'asc', limit: EXPORT_PAGE, page });
      yield format === 'csv' ? stringify(data, CSV) : data.map((entry) => `${JSON.stringify(entry)}\n`).join('');
      page = next_page ?? undefined;
    } while (page);
  }
}

function toAuditEntry(row: Row.AuditEntry): AuditEntry {
  return {
    id: row.id,
    type: 'audit_entry',
    created_at: row.createdAt.toISOString(),
    action: row.action,
    actor: row.actor,
    actor_id: row.actorId,
    api_key_id: row.credentialId,
    subject_id: row.subjectId,
    details: row.details as AuditEntry['details'],
    address: row.address,
    request_id: row.requestId,
  };
}
