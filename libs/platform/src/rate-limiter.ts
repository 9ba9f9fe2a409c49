import { Injectable } from '@nestjs/common';
import { after, Clock } from './clock.js';
import { Database } from './database/database.js';
import { AppError } from './errors.js';
import { sha256 } from './hash.js';

const WINDOW_MS = 60_000;
const SHARES_PER_WINDOW = 200;

export interface RateLimit {
  /** What is counted. It names the tenant, if there is one. */
  bucket: string;
  perMinute: number;
  /** For the refusal, as in "requests a minute for one key". */
  wording: string;
}

interface Share {
  left: number;
  /** The window has no more to give. */
  isLast: boolean;
  endsAt: Date;
}

/**
 * Counts requests in Postgres, so that a limit holds across processes. A process takes a small share of a minute's
 * allowance at a time and spends it from memory: most requests cost no query, and nor does any that is refused.
 */
@Injectable()
export class RateLimiter {
  private readonly shares = new Map<string, Share>();
  private readonly taking = new Map<string, Promise<void>>();
  private sweptAt = new Date(0);

  constructor(
    private readonly db: Database,
    private readonly clock: Clock,
  ) {}

  async spend(limit: RateLimit): Promise<void> {
    // With the limit in it, so that a new limit holds at once.
    const key = `${limit.bucket}/${limit.perMinute}`;
    for (;;) {
      const share = this.shares.get(key);
      const remainingMs = share ? share.endsAt.getTime() - this.clock.now().getTime() : 0;
      if (share && remainingMs > 0) {
        if (share.left-- > 0) return;
        if (share.isLast) throw refusal(limit, Math.ceil(remainingMs / 1000));
      }
      const taking = this.taking.get(key) ?? this.take(key, limit.perMinute).finally(() => this.taking.delete(key));
      this.taking.set(key, taking);
      await taking;
    }
  }

  private async take(key: string, perMinute: number): Promise<void> {
    const now = this.clock.now();
    if (now > after(this.sweptAt, WINDOW_MS)) await this.sweep(now);
    const size = Math.ceil(perMinute / SHARES_PER_WINDOW);
    const windows = await this.db.withoutTenant(
      (tx) => tx.sql<{ spent: number; endsAt: Date }>`
        INSERT INTO rate_windows AS w VALUES (${sha256(key)}, ${after(now, WINDOW_MS)}, ${size})
        ON CONFLICT (bucket_sha256) DO UPDATE
           SET spent = excluded.spent + CASE WHEN w.ends_at > ${now} THEN w.spent ELSE 0 END,
               ends_at = CASE WHEN w.ends_at > ${now} THEN w.ends_at ELSE excluded.ends_at END
        RETURNING spent, ends_at`,
    );
    for (const { spent, endsAt } of windows) {
      this.shares.set(key, { left: size - Math.max(0, spent - perMinute), isLast: spent >= perMinute, endsAt });
    }
  }

  private async sweep(now: Date): Promise<void> {
    this.sweptAt = now;
    for (const [key, { endsAt }] of this.shares) if (endsAt <= now) this.shares.delete(key);
    await this.db.withoutTenant(
      (tx) => tx.sql`
        DELETE FROM rate_windows
         WHERE bucket_sha256 IN (SELECT bucket_sha256 FROM rate_windows WHERE ends_at <= ${now} FOR UPDATE SKIP LOCKED)`,
    );
  }
}

function refusal({ perMinute, wording }: RateLimit, seconds: number): AppError {
  return new AppError('rate_limited', {
    message: `This is over the limit of ${perMinute} ${wording}. Try again in ${seconds} s.`,
    headers: { 'retry-after': String(seconds) },
  });
}
