import { Injectable } from '@nestjs/common';
import { demand, type Principal } from '#libs/auth';
import {
  LIMITS,
  type CaptureHealth,
  type HarnessHealth,
  type ListCaptureHealth,
  type Page,
  type ReportCaptureHealth,
} from '#libs/contract';
import { byCreation, Clock, Database, mapPage, type Row, type Tx } from '#libs/platform';

const WITH_MEMBER = { member: { select: { id: true, email: true } } };

function toResource(report: Row.CaptureReport & Pick<CaptureHealth, 'member'>): CaptureHealth {
  return {
    type: 'capture_health',
    id: report.id,
    name: report.name,
    member: report.member,
    client_version: report.clientVersion,
    trouble: report.trouble,
    harnesses: report.harnesses as HarnessHealth[],
    created_at: report.createdAt.toISOString(),
    reported_at: report.reportedAt.toISOString(),
  };
}

/** Capture fails quietly, so as not to disturb an agent. This is where a team sees that it has. */
@Injectable()
export class CaptureHealthService {
  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  async report({ tenantId, memberId, email }: Principal, report: ReportCaptureHealth): Promise<CaptureHealth> {
    const { id, name, client_version: clientVersion, trouble, harnesses } = report;
    const latest = { name, clientVersion, trouble, harnesses, reportedAt: this.clock.now() };
    const saved = await this.db.inTenant(tenantId, (tx) =>
      tx.prisma.captureReport.upsert({
        where: { tenantId_memberId_id: { tenantId, memberId, id } },
        create: { ...latest, tenantId, memberId, id, createdAt: latest.reportedAt },
        update: latest,
      }),
    );
    // Apart from the write, so that two machines never hold each other's rows.
    await this.db.inTenant(tenantId, (tx) => this.forgetSilent(tx, memberId));
    return toResource({ ...saved, member: { id: memberId, email } });
  }

  list(caller: Principal, query: ListCaptureHealth): Promise<Page<CaptureHealth>> {
    if (query.scope === 'all') demand(caller, 'tenant.administer');
    const whose = query.scope === 'all' ? { member: { deactivatedAt: null } } : { memberId: caller.memberId };
    const { where, args, toPage } = byCreation(query);
    return this.db.inTenant(caller.tenantId, async (tx) => {
      const reports = await tx.prisma.captureReport.findMany({
        ...args,
        where: { ...where, ...whose },
        include: WITH_MEMBER,
      });
      return mapPage(toPage(reports), toResource);
    });
  }

  /** Each job of a CI service is a new machine. */
  private async forgetSilent(tx: Tx, memberId: string): Promise<void> {
    const silent = await tx.prisma.captureReport.findMany({
      where: { memberId },
      orderBy: { reportedAt: 'desc' },
      skip: LIMITS.machinesPerMember,
      select: { id: true },
    });
    if (silent.length > 0)
      await tx.prisma.captureReport.deleteMany({ where: { memberId, id: { in: silent.map(({ id }) => id) } } });
  }
}
