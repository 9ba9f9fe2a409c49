import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { ApiClient, ApiError, mayWorkLater, type UnreachableError } from '#libs/client';
import type { DeviceOutcome, DeviceSignIn, Me } from '#libs/contract';
import { interruptible } from '../interrupt.js';
import { warn } from '../output.js';
import { openBrowser } from './browser.js';

export const SIGN_IN_TIMEOUT_MS = 10_000;

export interface DeviceOptions {
  tenant?: string;
  browser: boolean;
}

const expired = (): Error => new Error('The code expired before it was approved. Run `carryover login` again.');

/** Asks at the server's pace until it has an answer, through outages, for as long as the code lasts. */
class Poller {
  private readonly giveUpAt: number;
  private readonly intervalMs: number;

  constructor(
    { expires_in, interval }: DeviceSignIn,
    private readonly signal: AbortSignal,
  ) {
    this.giveUpAt = Date.now() + expires_in * 1000;
    this.intervalMs = Math.max(1, interval) * 1000;
  }

  async until<Answer>(ask: () => Promise<Answer | undefined>): Promise<Answer> {
    let trouble: ApiError | UnreachableError | undefined;
    for (;;) {
      try {
        const answer = await ask();
        if (answer !== undefined) return answer;
        trouble = undefined;
      } catch (error) {
        if (this.signal.aborted || !mayWorkLater(error)) throw error;
        if (!trouble) warn(`${error.message} Still trying.`);
        trouble = error;
      }
      const leftMs = this.giveUpAt - Date.now();
      if (leftMs <= 0) throw expired();
      const waitMs = Math.max(this.intervalMs, (trouble instanceof ApiError && trouble.retryAfterMs) || 0);
      await sleep(Math.min(waitMs, leftMs), undefined, { signal: this.signal });
    }
  }
}

async function askForToken(api: ApiClient, { device_code }: DeviceSignIn): Promise<string | undefined> {
  const outcome = await api.post<DeviceOutcome>('/auth/device/token', { device_code });
  if (outcome.status === 'denied') throw new Error('The sign-in was denied in the browser. Nothing was changed.');
  if (outcome.status === 'expired') throw expired();
  return outcome.status === 'approved' ? outcome.token : undefined;
}

/** Has a browser, on any machine, approve this one. */
export function signInByBrowser(url: string, { tenant, browser }: DeviceOptions): Promise<{ key: string; me: Me }> {
  return interruptible('Nothing was changed.', async (signal) => {
    const clientWith = (key: string): ApiClient =>
      new ApiClient({ url, key }, { signal, timeoutMs: SIGN_IN_TIMEOUT_MS });
    const api = clientWith('');
    const started = await api.post<DeviceSignIn>('/auth/device/start', { name: hostname() || 'unnamed', tenant });
    warn(`Open this page in a browser, on any machine:\n\n  ${started.verification_uri_complete}\n`);
    warn(`Approve it there if it shows the code ${started.user_code}. Waiting...`);
    if (browser) openBrowser(started.verification_uri_complete);

    const poller = new Poller(started, signal);
    const key = await poller.until(() => askForToken(api, started));
    // The token is given once, so an outage now must not lose it.
    return { key, me: await poller.until(() => clientWith(key).get<Me>('/v1/me')) };
  });
}
