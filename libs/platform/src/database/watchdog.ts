import type { Socket } from 'node:net';
import pg from 'pg';
import { connectionOptions } from './connection.js';

// Time is counted in ticks, so that a process which was itself paused or starved does not blame Postgres.
const TICK_MS = 500;
const TICKS_BEFORE_PROBE = 2;
const TICKS_FOR_PROBE = 10;
/** Postgres ends a statement after 30 seconds and an idle transaction after 20, and says so. */
const TICKS_BEFORE_CUT = 90;

export interface Watched {
  /** Whether anything waits for Postgres. */
  isWaiting(): boolean;
  isInUse(connection: pg.Client): boolean;
  onHung(): void;
  onAnswering(): void;
}

interface Traffic {
  read: number;
  written: number;
  silentTicks: number;
}

const socketOf = (client: pg.Client): Socket => client.connection.stream as Socket;

/**
 * Notices a Postgres that neither answers nor hangs up: paused, or behind a network that drops everything. From here
 * that looks just like a wait for a lock, so when all connections are silent it asks on a new one.
 */
export class Watchdog {
  isHung = false;
  private readonly connections = new Map<pg.Client, Traffic>();
  private readonly timer = setInterval(() => this.tick(), TICK_MS).unref();
  private silentTicks = 0;
  private probe?: pg.Client;

  constructor(
    private readonly url: string,
    private readonly watched: Watched,
  ) {}

  watch(connection: pg.Client): void {
    this.connections.set(connection, { read: 0, written: 0, silentTicks: 0 });
    connection.once('end', () => this.connections.delete(connection));
  }

  stop(): void {
    clearInterval(this.timer);
    this.dropProbe();
  }

  private tick(): void {
    if (this.listen()) return this.heard();
    if (!this.probe && !this.watched.isWaiting()) return this.heard();
    this.silentTicks++;
    if (this.silentTicks === TICKS_BEFORE_PROBE) void this.ask();
    if (this.silentTicks === TICKS_BEFORE_PROBE + TICKS_FOR_PROBE) this.giveUp();
  }

  /** Whether Postgres has sent anything since the last tick. Cuts a connection that alone has gone dead. */
  private listen(): boolean {
    let isHeard = false;
    for (const [connection, traffic] of this.connections) {
      const socket = socketOf(connection);
      if (socket.destroyed) continue;
      const { bytesRead: read, bytesWritten: written } = socket;
      const isSilent = read === traffic.read && written === traffic.written && this.watched.isInUse(connection);
      isHeard ||= read !== traffic.read;
      Object.assign(traffic, { read, written, silentTicks: isSilent ? traffic.silentTicks + 1 : 0 });
      if (traffic.silentTicks === TICKS_BEFORE_CUT) socket.destroy();
    }
    return isHeard;
  }

  /** A refusal is an answer too: requests then fail quickly by themselves. */
  private async ask(): Promise<void> {
    const probe = new pg.Client({ ...connectionOptions(this.url), connectionTimeoutMillis: 0 });
    this.probe = probe.on('error', () => undefined);
    await probe
      .connect()
      .then(() => probe.query('SELECT'))
      .catch(() => undefined);
    if (this.probe !== probe) return;
    this.probe = undefined;
    this.heard();
    await probe.end();
  }

  private heard(): void {
    this.dropProbe();
    this.silentTicks = 0;
    if (this.isHung) this.watched.onAnswering();
    this.isHung = false;
  }

  private giveUp(): void {
    if (!this.isHung) this.watched.onHung();
    this.isHung = true;
    for (const connection of this.connections.keys()) socketOf(connection).destroy();
    this.dropProbe();
    this.silentTicks = TICKS_BEFORE_PROBE;
    void this.ask();
  }

  private dropProbe(): void {
    if (this.probe) socketOf(this.probe).destroy();
    this.probe = undefined;
  }
}
