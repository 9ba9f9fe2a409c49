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

  seal(tenantId: string, purpose: string, text: string): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.derive('key', 32), nonce).setAAD(Buffer.from(`${tenantId}/${purpose}`));
    const parts = [nonce, Buffer.concat([cipher.update(text), cipher.final()]), cipher.getAuthTag()];
    return [FORMAT, this.keyId(), ...parts.map((part) => part.toString('base64url'))].join('.');
  }

  open(tenantId: string, purpose: string, sealed: string): string {
    const [, keyId, ...parts] = sealed.split('.');
    const [nonce, text, tag] = parts.map((part) => Buffer.from(part, 'base64url'));
    if (!nonce || !text || !tag) throw new Error(`A stored ${purpose} is damaged.`);
    if (!this.config.secretKey || keyId !== this.keyId()) {
      throw new Error(`A stored ${purpose} was encrypted under another CARRYOVER_SECRET_KEY than this process has.`);
    }
    const decipher = createDecipheriv(CIPHER, this.derive('key', 32), nonce, { authTagLength: 16 });
    decipher.setAAD(Buffer.from(`${tenantId}/${purpose}`)).setAuthTag(tag);
    return Buffer.concat([decipher.update(text), decipher.final()]).toString();
  }

  private keyId(): string {
    return this.derive('id', 6).toString('base64url');
  }

  private derive(use: string, bytes: number): Buffer {
    if (!this.config.secretKey) throw new AppError('secret_key_missing');
    return Buffer.from(hkdfSync('sha256', this.config.secretKey, '', `carryover/${FORMAT}/${use}`, bytes));
  }
}
