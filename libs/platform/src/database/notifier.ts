import { EventEmitter } from 'node:events';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import pg from 'pg';
import { Config } from '../config.js';
import { Log } from '../log.js';
import { connectionOptions } from './connection.js';
import type { Tx } from './transaction.js';

const CHANNEL = 'carryover';
const COALESCE_MS = 5;
const RECONNECT_MS = 1000;

/** Notices the first change after it was made. */
export interface Watch {
  /** False when the time is up or the watch is cancelled. */
  changedWithin(milliseconds: number): Promise<boolean>;
  stop(): void;
}

/**
 * Tells every process that something changed. It is only a hint to read the table: one can be lost, so a subscriber
 * also reads on a timer. NOTIFY is outside row-level security, so it carries ids and nothing else.
 */
@Injectable()
export class Notifier implements OnModuleInit, OnApplicationShutdown {
  private readonly subscribers = new EventEmitter().setMaxListeners(0);
  private readonly unsent = new Set<string>();
  private connection?: pg.Client;
  private sending?: Promise<void>;
  private reconnect?: NodeJS.Timeout;
  private stopped = false;

  constructor(
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  onModuleInit(): Promise<void> {
    return this.listen();
  }

  async onApplicationShutdown(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.reconnect);
    await this.sending;
    await this.connection?.end();
  }

  /** Sent after the commit: inside it, NOTIFY would make all commits of the server take turns. */
  changed(tx: Tx, subjectId: string, tenantId = tx.tenantId): void {
    tx.afterCommit(() => {
      this.unsent.add(`${tenantId}/${subjectId}`);
      this.sending ??= this.send();
    });
  }

  watch(tenantId: string, subjectIds: string | string[], cancel: AbortSignal): Watch {
    const topics = [subjectIds].flat().map((subjectId) => `${tenantId}/${subjectId}`);
    let settle: (changed: boolean) => void;
    let timer: NodeJS.Timeout | undefined;
    const outcome = new Promise<boolean>((resolve) => (settle = resolve));
    const onChange = (): void => settle(true);
    const onTimeUp = (): void => settle(false);
    for (const topic of topics) this.subscribers.on(topic, onChange);
    if (cancel.aborted) onTimeUp();
    cancel.addEventListener('abort', onTimeUp);
    return {
      changedWithin: (milliseconds) => {
        timer = setTimeout(onTimeUp, milliseconds);
        return outcome;
      },
      stop: () => {
        clearTimeout(timer);
        for (const topic of topics) this.subscribers.off(topic, onChange);
        cancel.removeEventListener('abort', onTimeUp);
      },
    };
  }

  private async send(): Promise<void> {
    while (this.unsent.size > 0) {
      await new Promise((resolve) => setTimeout(resolve, COALESCE_MS));
      const topics = [...this.unsent];
      this.unsent.clear();
      await this.connection
        ?.query('SELECT pg_notify($1, topic) FROM unnest($2::text[]) topic', [CHANNEL, topics])
        .catch((error: unknown) => this.log.warn('could not send change hints', { error }));
    }
    this.sending = undefined;
  }

  private async listen(): Promise<void> {
    const connection = new pg.Client(connectionOptions(this.config.databaseUrl));
    connection.on('notification', ({ payload = '' }) => this.subscribers.emit(payload));
    connection.on('error', (error) => this.log.warn('lost the connection for change hints', { error }));
    connection.once('end', () => {
      this.connection = undefined;
      if (!this.stopped) this.reconnect = setTimeout(() => void this.listen(), RECONNECT_MS);
    });
    try {
      await connection.connect();
      await connection.query(`LISTEN ${CHANNEL}`);
    } catch {
      return connection.end();
    }
    if (this.stopped) return connection.end();
    this.connection = connection;
    // Anything may have changed while nobody listened.
    for (const topic of this.subscribers.eventNames()) this.subscribers.emit(topic);
  }
}
