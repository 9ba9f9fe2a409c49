import { Injectable } from '@nestjs/common';
import {
  foldAddress,
  newId,
  type CreateInvitation,
  type Invitation,
  type Page,
  type PageQuery,
  type Role,
} from '#libs/contract';
import { after, byCreation, Clock, mapPage, notFound, type Row, type Tx } from '#libs/platform';
import { AuditLog, type Doer } from '../audit/audit-log.js';
import { Members } from './members.js';
import { WorkspaceMembers } from './workspace-members.js';

const LIFETIME_MS = 14 * 86_400_000;

/** An invitation holds no secret and sends no mail. It waits for a sign-in with its address, verified. */
@Injectable()
export class Invitations {
  constructor(
    private readonly members: Members,
    private readonly workspaces: WorkspaceMembers,
    private readonly audit: AuditLog,
    private readonly clock: Clock,
  ) {}

  /** It replaces any other for the same address. */
  async create(tx: Tx, by: Doer, request: CreateInvitation): Promise<Invitation> {
    const { email } = request;
    const isMember = (await this.members.find(tx, email))?.deactivatedAt === null;
    const role = request.role ?? (isMember ? null : 'member');
    const workspaceIds = await this.workspaces.idsOf(tx, request.workspaces ?? (isMember ? [] : ['default']));
    const createdAt = this.clock.now();

    await tx.prisma.invitation.deleteMany({ where: { OR: [{ email }, { expiresAt: { lte: createdAt } }] } });
    const [id, expiresAt] = [newId('invitation'), after(createdAt, LIFETIME_MS)];
    const row = await tx.prisma.invitation.create({
      data: { tenantId: tx.tenantId, id, email, role, workspaceIds, createdAt, expiresAt },
    });
    await this.audit.record(tx, by, 'invitation.create', id, { email, role, workspace_ids: workspaceIds });
    return (await this.presenter(tx))(row);
  }

  async list(tx: Tx, query: PageQuery): Promise<Page<Invitation>> {
    const paged = byCreation(query);
    const rows = await tx.prisma.invitation.findMany({ where: { ...this.open(), ...paged.where }, ...paged.args });
    return mapPage(paged.toPage(rows), await this.presenter(tx));
  }

  async revoke(tx: Tx, by: Doer, idOrEmail: string): Promise<Invitation> {
    const row = await this.find(tx, idOrEmail);
    if (!row) throw notFound('Invitation');
    await this.remove(tx, row);
    await this.audit.record(tx, by, 'invitation.revoke', row.id, { email: row.email });
    return (await this.presenter(tx))(row);
  }

  find(tx: Tx, idOrEmail: string): Promise<Row.Invitation | null> {
    const named = [{ id: idOrEmail }, { email: foldAddress(idOrEmail) }];
    return tx.prisma.invitation.findFirst({ where: { OR: named, ...this.open() } });
  }

  async remove(tx: Tx, { id }: Row.Invitation): Promise<void> {
    await tx.prisma.invitation.deleteMany({ where: { id } });
  }

  private open() {
    return { expiresAt: { gt: this.clock.now() } };
  }

  private async presenter(tx: Tx): Promise<(row: Row.Invitation) => Invitation> {
    const nameAll = await this.workspaces.namer(tx);
    return (row) => ({
      id: row.id,
      type: 'invitation',
      email: row.email,
      role: row.role as Role | null,
      workspaces: nameAll(row.workspaceIds),
      expires_at: row.expiresAt.toISOString(),
      created_at: row.createdAt.toISOString(),
    });
  }
}
