import { Injectable } from '@nestjs/common';
import { newId, type Role } from '#libs/contract';
import { Clock, type Row, type Tx } from '#libs/platform';
import { isAtLeast } from './actor.js';

export type Member = Omit<Row.Member, 'role'> & { role: Role };

@Injectable()
export class Members {
  constructor(private readonly clock: Clock) {}

  /** Adds the member if new. One who exists is raised to `role`, but never lowered. */
  async ensure(tx: Tx, email: string, role: Role | undefined): Promise<Member> {
    await tx.prisma.member.createMany({
      data: { id: newId('member'), email, role: role ?? 'member', createdAt: this.clock.now() },
      skipDuplicates: true,
    });
    const member = (await tx.prisma.member.findFirstOrThrow({ where: { email } })) as Member;
    if (!role || isAtLeast(member.role, role)) return member;
    await tx.prisma.member.updateMany({ where: { id: member.id }, data: { role } });
    return { ...member, role };
  }

  async addToWorkspace(tx: Tx, memberId: string, workspaceId: string): Promise<void> {
    await tx.prisma.workspaceMember.createMany({ data: { memberId, workspaceId }, skipDuplicates: true });
  }

  /** The email of each of these members, by id. */
  async emails(tx: Tx, ids: (string | null)[]): Promise<Map<string, string>> {
    const members = await tx.sql<Row.Member>`SELECT id, email FROM members WHERE id = ANY (${ids})`;
    return new Map(members.map(({ id, email }) => [id, email]));
  }

  async findInWorkspace(tx: Tx, workspaceId: string, emailOrId: string): Promise<Member | undefined> {
    const member = await tx.prisma.member.findFirst({
      where: { OR: [{ id: emailOrId }, { email: emailOrId.toLowerCase() }], workspaces: { some: { workspaceId } } },
    });
    return (member as Member | null) ?? undefined;
  }
}
