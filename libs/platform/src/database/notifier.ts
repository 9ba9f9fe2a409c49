import { EventEmitter } from 'node:events';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Config } from '../config.js';
import { Log } from '../log.js';
import { Connection, connectionOptions } from './connection.js';
import { checkDirectUrl, listenForHints, pollForHints, type SendHints } from './hints.js';
import type { Tx } from './transaction.js';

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
  private line?: { connection: Connection; send: SendHints };
  private sending?: Promise<void>;
  private reconnect?: NodeJS.Timeout;
  private stopped = false;

  constructor(
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  async onModuleInit(): Promise<void> {
    const { databaseUrl, directDatabaseUrl } = this.config;
    if (directDatabaseUrl) await checkDirectUrl(directDatabaseUrl, databaseUrl);
    await this.listen();
  }

  async onApplicationShutdown(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.reconnect);
    await this.sending;
    await this.line?.connection.end();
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
      await this.line?.send(topics).catch((error: unknown) => this.log.warn('could not send change hints', { error }));
    }
    this.sending = undefined;
  }

  private async listen(): Promise<void> {
    const { databaseUrl, directDatabaseUrl } = this.config;
    const connection = new Connection(connectionOptions(directDatabaseUrl ?? databaseUrl));
    connection.on('error', (error) => this.log.warn('lost the connection for change hints', { error }));
    connection.once('end', () => {
      this.line = undefined;
      if (!this.stopped) this.reconnect = setTimeout(() => void this.listen(), RECONNECT_MS);
    });
    let send: SendHints;
    try {
      await connection.connect();
      const receive = connection.isPooled && !directDatabaseUrl ? pollForHints : listenForHints;
      send = await receive(connection, (topic) => this.subscribers.emit(topic));
    } catch {
      return connection.end();
    }
    if (this.stopped) return connection.end();
    this.line = { connection, send };
    // Anything may have changed while nobody listened.
    for (const topic of this.subscribers.eventNames()) this.subscribers.emit(topic);
  }
}
