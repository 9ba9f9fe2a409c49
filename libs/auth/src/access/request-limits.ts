import { Injectable } from '@nestjs/common';
import type { Request } from 'express';
import { addressOf, Config, networkOf, RateLimiter } from '#libs/platform';
import type { Principal } from './principal.js';

/** A machine that waits to be approved asks many times for each sign-in. */
const AUTOMATIC_FACTOR = 10;

@Injectable()
export class RequestLimits {
  constructor(
    private readonly config: Config,
    private readonly limiter: RateLimiter,
  ) {}

  /** The key's first, so that what a runaway key is refused does not count against its tenant. */
  async spend({ tenantId, memberId, apiKeyId, rates }: Principal): Promise<void> {
    await this.limiter.spend({
      bucket: `${tenantId}/${apiKeyId ?? memberId}`,
      perMinute: rates.keyRequestsPerMinute ?? this.config.keyRequestsPerMinute,
      wording: 'requests a minute for one key',
    });
    await this.limiter.spend({
      bucket: tenantId,
      perMinute: rates.requestsPerMinute ?? this.config.requestsPerMinute,
      wording: 'requests a minute for one tenant',
    });
  }

  spendOnSignIn(request: Request, step: 'by hand' | 'automatic'): Promise<void> {
    return this.limiter.spend({
      bucket: `sign-in/${step}/${networkOf(addressOf(request))}`,
      perMinute: this.config.signInsPerMinute * (step === 'automatic' ? AUTOMATIC_FACTOR : 1),
      wording: 'sign-in requests a minute from one address',
    });
  }
}
