import { Injectable } from '@nestjs/common';
import type { Request } from 'express';
import { Config } from '../config.js';
import { isLoopbackHost } from '../egress/addresses.js';

@Injectable()
export class Site {
  constructor(private readonly config: Config) {}

  /** The server's own address, with no trailing slash. The Host header only chooses among names for loopback. */
  urlFor(request: Request): string {
    if (this.config.publicUrl) return this.config.publicUrl;
    const asked = URL.parse(`http://${request.get('host')}`);
    return asked && isLoopbackHost(asked.hostname) ? asked.origin : `http://127.0.0.1:${request.socket.localPort}`;
  }
}
