import { describeDuration, type Tenant } from '#libs/contract';
import { size } from '../format.js';
import { facts } from '../output.js';

export function describeTenant({ slug, id, sign_in_lifetime_seconds, limits, storage_used_bytes }: Tenant): string {
  return facts({
    Tenant: slug,
    Id: id,
    'Sign-in lifetime': describeDuration(sign_in_lifetime_seconds),
    Storage: `${size(storage_used_bytes)} used of ${size(limits.storage_bytes)}`,
    'Requests a minute': `${limits.requests_per_minute} in all, ${limits.key_requests_per_minute} for each key`,
  });
}
