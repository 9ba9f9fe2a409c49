import { Injectable } from '@nestjs/common';
import { AuditLog, type Principal } from '#libs/auth';
import { LIMITS, type Erasure, type ErasureReport, type Page } from '#libs/contract';
import { Database, invalid, type Tx } from '#libs/platform';
import { Erasures } from './erasures.js';
import { Findings } from './findings.js';
import { Leak } from './leak.js';
import { recipientsOf } from './recipients.js';
import { Sweeper } from './sweeper.js';
import { isOwnWord } from './vocabulary.js';

@Injectable()
export class ErasureService {
  constructor(
    private readonly db: Database,
    private readonly erasures: Erasures,
    private readonly sweeper: Sweeper,
    private readonly audit: AuditLog,
  ) {}

  async preview(caller: Principal, text: string): Promise<ErasureReport> {
    const [leak, findings] = [leakOf(text), new Findings()];
    await this.sweeper.find(caller.tenantId, leak, findings);
    return this.db.inTenant(caller.tenantId, async (tx) => {
      await this.audit.record(tx, caller, 'erasure.preview', null, { rows: findings.rows });
      return reportOf(tx, null, findings);
    });
  }

  /** No job can take this over, since the string is stored nowhere. If it is cut short, a repeat does the rest. */
  async erase(caller: Principal, text: string): Promise<ErasureReport> {
    const [leak, findings] = [leakOf(text), new Findings()];
    const begun = await this.db.inTenant(caller.tenantId, async (tx) => {
      const erasure = await this.erasures.begin(tx, caller.memberId, leak);
      await this.audit.record(tx, caller, 'erasure.begin', erasure.id);
      return erasure;
    });
    // Cleaning one row cleans others that are made from it, so the report is taken first.
    await this.sweeper.find(caller.tenantId, leak, findings);
    const isFinished = await this.sweeper.erase(caller.tenantId, leak, findings);
    return this.db.inTenant(caller.tenantId, async (tx) => {
      if (!isFinished) return reportOf(tx, begun, findings);
      await this.audit.record(tx, caller, 'erasure.finish', begun.id, { rows: findings.rows });
      return reportOf(tx, await this.erasures.finish(tx, begun.id), findings);
    });
  }

  async list({ tenantId }: Principal): Promise<Page<Erasure>> {
    return { data: await this.db.inTenant(tenantId, (tx) => this.erasures.list(tx)), next_page: null };
  }

  lift(caller: Principal, id: string): Promise<Erasure> {
    return this.db.inTenant(caller.tenantId, async (tx) => {
      const erasure = await this.erasures.delete(tx, id);
      await this.audit.record(tx, caller, 'erasure.lift', id);
      return erasure;
    });
  }
}

function leakOf(text: string): Leak {
  if (isOwnWord(text))
    throw invalid([
      { path: ['text'], message: "is a word of Carryover's own records. Give it with what stands beside it" },
    ]);
  return new Leak(text);
}

async function reportOf(tx: Tx, erasure: Erasure | null, findings: Findings): Promise<ErasureReport> {
  const { sessions, people, links } = await recipientsOf(tx, findings);
  const { occurrences, rows } = findings;
  const first = <Item>(items: Item[]): Item[] => items.slice(0, LIMITS.erasureReportItems);
  return {
    type: 'erasure_report',
    erasure,
    rows,
    occurrences: first(occurrences),
    recipients: { sessions: first(sessions), people: first(people), links: first(links) },
    truncated: [occurrences, sessions, people, links].some(({ length }) => length > LIMITS.erasureReportItems),
  };
}
