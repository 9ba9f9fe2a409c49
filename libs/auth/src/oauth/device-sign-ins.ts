import { randomInt } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { DeviceOutcome } from '#libs/contract';
import { after, Clock, Database, sha256, type Row } from '#libs/platform';
import type { Principal } from '../access/principal.js';
import { Codes } from '../credentials/codes.js';
import { Credentials } from '../credentials/credentials.js';
import { newSecret } from '../credentials/secrets.js';
import { signInFailed } from '../sign-in/failures.js';

export const DEVICE_SIGN_IN_SECONDS = 600;
/** With no vowels a code spells no word, and with no digits there is no O to take for a 0. */
const LETTERS = 'BCDFGHJKLMNPQRSTVWXZ';

/** As it is shown, however it was typed. */
function spell(typed: string): string {
  const letters = typed.toUpperCase().replace(/[^A-Z\d]/g, '');
  return `${letters.slice(0, 4)}-${letters.slice(4)}`;
}

const unknownCode = (): Error =>
  signInFailed('No machine is waiting with that code. Check it, or run `carryover login` again for a new one.');

/** Signs a machine in from a browser that may be on another, in the manner of RFC 8628. */
@Injectable()
export class DeviceSignIns {
  constructor(
    private readonly db: Database,
    private readonly credentials: Credentials,
    private readonly codes: Codes,
    private readonly clock: Clock,
  ) {}

  async start(name: string, address: string): Promise<{ deviceCode: string; userCode: string }> {
    const now = this.clock.now();
    const deviceCode = newSecret('code');
    const userCode = spell(Array.from({ length: 8 }, () => LETTERS.charAt(randomInt(LETTERS.length))).join(''));
    const inserted = await this.db.withoutTenant(async (tx) => {
      await tx.sql`
        DELETE FROM device_requests
         WHERE user_code IN (SELECT user_code FROM device_requests WHERE expires_at <= ${now} FOR UPDATE SKIP LOCKED)`;
      return tx.sql`
        INSERT INTO device_requests (user_code, device_code_sha256, name, address, expires_at)
        VALUES (${userCode}, ${sha256(deviceCode)}, ${name}, ${address}, ${after(now, DEVICE_SIGN_IN_SECONDS * 1000)})
        ON CONFLICT DO NOTHING RETURNING user_code`;
    });
    return inserted.length > 0 ? { deviceCode, userCode } : this.start(name, address);
  }

  async get(typed: string): Promise<Row.DeviceRequest> {
    const [waiting] = await this.db.withoutTenant(
      (tx) => tx.sql<Row.DeviceRequest>`
        SELECT * FROM device_requests WHERE user_code = ${spell(typed)} AND NOT denied AND expires_at > ${this.clock.now()}`,
    );
    if (!waiting) throw unknownCode();
    return waiting;
  }

  approve(by: Principal, typed: string): Promise<void> {
    return this.db.inTenant(by.tenantId, async (tx) => {
      const [waiting] = await tx.sql<Row.DeviceRequest>`
        DELETE FROM device_requests
         WHERE user_code = ${spell(typed)} AND NOT denied AND expires_at > ${this.clock.now()} RETURNING *`;
      if (!waiting) throw unknownCode();
      const token = await this.credentials.approve(tx, by, 'cli', waiting.name);
      await this.codes.create(tx, 'device', token.id, waiting.expiresAt, { secretSha256: waiting.deviceCodeSha256 });
    });
  }

  async deny(typed: string): Promise<void> {
    await this.db.withoutTenant(
      (tx) => tx.sql`UPDATE device_requests SET denied = true WHERE user_code = ${spell(typed)}`,
    );
  }

  /** The request is looked for before the code that replaces it, so an approval in between is not missed. */
  async poll(deviceCode: string): Promise<DeviceOutcome> {
    const [waiting] = await this.db.withoutTenant(
      (tx) => tx.sql<Row.DeviceRequest>`
        SELECT denied FROM device_requests
         WHERE device_code_sha256 = ${sha256(deviceCode)} AND expires_at > ${this.clock.now()}`,
    );
    if (waiting) return { status: waiting.denied ? 'denied' : 'pending' };
    const token = await this.codes.within('device', deviceCode, (tx, code) => this.codes.redeem(tx, code));
    return token ? { status: 'approved', token } : { status: 'expired' };
  }
}
