import { Injectable } from '@nestjs/common';
import type { Actor } from '#libs/auth';
import { newId } from '#libs/contract';
import { Clock, type Row, type Tx } from '#libs/platform';

export type Workspace = Row.Workspace;

@Injectable()
export class Workspaces {
  constructor(private readonly clock: Clock) {}

  createDefault(tx: Tx): Promise<Workspace> {
    return tx.prisma.workspace.create({
      data: {
        tenantId: tx.tenantId,
        id: newId('workspace'),
        name: 'default',
        isDefault: true,
        createdAt: this.clock.now(),
      },
    });
  }

  getDefault(tx: Tx): Promise<Workspace> {
    return tx.prisma.workspace.findFirstOrThrow({ where: { isDefault: true } });
  }

  list(tx: Tx, actor: Actor): Promise<Workspace[]> {
    return tx.prisma.workspace.findMany({ where: { id: { in: actor.workspaceIds } }, orderBy: { createdAt: 'asc' } });
  }
}
