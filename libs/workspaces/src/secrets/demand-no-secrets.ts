import { invalid } from '#libs/platform';
import { findSecrets } from '#libs/redaction';

/** For settings that are stored in the clear. */
export function demandNoSecrets(value: unknown, path: string[]): void {
  if (typeof value === 'object' && value !== null) {
    for (const [key, item] of Object.entries(value)) demandNoSecrets(item, [...path, key]);
  } else if (typeof value === 'string' && findSecrets(value).length > 0) {
    throw invalid([{ path, message: 'looks like it holds a secret. Store that as one, and refer to it by name' }]);
  }
}
