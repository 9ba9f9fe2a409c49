import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { Config } from './config.js';
import { AppError } from './errors.js';

const FORMAT = 'v1';
const CIPHER = 'aes-256-gcm';

/**
 * Encrypts what the server must be able to read back. A sealed value is `v1.KEY_ID.NONCE.TEXT.TAG`, and opens only
 * under the tenant and purpose that it was sealed for, so copying it to another row yields nothing.
 */
@Injectable()
export class SecretBox {
  constructor(private readonly config: Config) {}

  /** Tells one master key from another, and gives nothing of it away. */
  get keyId(): string | null {
    return this.config.secretKey ? keyIdOf(this.config.secretKey) : null;
  }

  seal(tenantId: string, purpose: string, text: string): string {
    const master = this.config.secretKey;
    if (!master) throw new AppError('secret_key_missing');
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, derive(master, 'key', 32), nonce).setAAD(
      Buffer.from(`${tenantId}/${purpose}`),
    );
    const parts = [nonce, Buffer.concat([cipher.update(text), cipher.final()]), cipher.getAuthTag()];
    return [FORMAT, keyIdOf(master), ...parts.map((part) => part.toString('base64url'))].join('.');
  }

  open(tenantId: string, purpose: string, sealed: string): string {
    const [nonce, text, tag] = sealed
      .split('.')
      .slice(2)
      .map((part) => Buffer.from(part, 'base64url'));
    if (!nonce || !text || !tag) throw new Error(`A stored ${purpose} is damaged.`);
    const master = this.masterOf(sealed);
    if (!master)
      throw new Error(`A stored ${purpose} was encrypted under another CARRYOVER_SECRET_KEY than this process has.`);
    const decipher = createDecipheriv(CIPHER, derive(master, 'key', 32), nonce, { authTagLength: 16 });
    decipher.setAAD(Buffer.from(`${tenantId}/${purpose}`)).setAuthTag(tag);
    return Buffer.concat([decipher.update(text), decipher.final()]).toString();
  }

  /** Which of this process's keys a value is under. */
  standingOf(sealed: string): 'current' | 'previous' | 'unknown' {
    const master = this.masterOf(sealed);
    if (!master) return 'unknown';
    return master === this.config.secretKey ? 'current' : 'previous';
  }

  private masterOf(sealed: string): string | undefined {
    return [this.config.secretKey, this.config.previousSecretKey].find(
      (key) => key && keyIdOf(key) === sealed.split('.')[1],
    );
  }
}

function keyIdOf(master: string): string {
  return derive(master, 'id', 6).toString('base64url');
}

function derive(master: string, use: string, bytes: number): Buffer {
  return Buffer.from(hkdfSync('sha256', master, '', `carryover/${FORMAT}/${use}`, bytes));
}
