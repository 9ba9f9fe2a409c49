import { Injectable } from '@nestjs/common';
import { Credentials, Members, MembersService, type Principal } from '#libs/auth';
import type { Member } from '#libs/contract';
import { HandoffsService } from '#libs/handoffs';
import { LifecycleService } from '#libs/lifecycle';

@Injectable()
export class OffboardingService {
  constructor(
    private readonly changes: MembersService,
    private readonly members: Members,
    private readonly credentials: Credentials,
    private readonly lifecycle: LifecycleService,
    private readonly handoffs: HandoffsService,
  ) {}

  /** One transaction ends all of a member's access. What they wrote stays. */
  deactivate(caller: Principal, name: string): Promise<Member> {
    return this.changes.change(caller, name, async (tx, current) => {
      if (current.deactivatedAt) return current;
      const member = await this.members.deactivate(tx, caller, current);
      // First, since a session that ends gives back a handoff that it had not begun.
      await this.lifecycle.closeAllOf(tx, member.id);
      // Revoked as well, so that reactivating the member brings none of them back.
      await this.credentials.revoke(tx, caller, { memberId: member.id }, 'deactivated');
      await this.handoffs.freeThoseFor(tx, member.id);
      return member;
    });
  }
}
