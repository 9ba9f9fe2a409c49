import { Controller, Param, Post } from '@nestjs/common';
import { Caller, Requires, type Principal } from '#libs/auth';
import { Member } from '#libs/contract';
import { Operation } from '#libs/platform';
import { OffboardingService } from './offboarding.service.js';

@Controller('v1/members')
export class OffboardingController {
  constructor(private readonly offboarding: OffboardingService) {}

  @Post(':member/deactivate')
  @Requires('tenant.administer')
  @Operation("End all of a member's access, and free the handoffs that wait for them", Member)
  deactivate(@Caller() caller: Principal, @Param('member') member: string): Promise<Member> {
    return this.offboarding.deactivate(caller, member);
  }
}
