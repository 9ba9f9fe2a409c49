import { LIMITS, route, type Me, type NewEventInput, type SentEvents } from '#libs/contract';
import { withoutToolOutput } from '#libs/redaction';
import type { ApiClient } from '../api.js';
import { ApiError, isMaintenance } from '../errors.js';
import { sendWhatIsTaken } from '../halving.js';
import { type Account, accountOf, isSameSignIn, memberOf } from './account.js';
import { isFinal } from './briefing.js';
import { newCursor, readCursor, saveCursor } from './cursor.js';
import { Gate, LeftOutError } from './gate.js';
import type { UploadLock } from './lock.js';
import { type Batch, BATCH_BYTES, bytesOf, Outbox } from './outbox.js';
import { remoteOf } from './rules.js';
import type { Spool } from './spool.js';
import { readStatus, recordDelivery, recordDrop, updateStatus } from './status.js';
import { enforce, isPinned, readVerdict } from './verdict.js';

/** Batches that follow one another, joined for one request. */
interface Load {
  files: string[];
  batch: Batch;
}

/** After any other failure, the remaining sessions would fare no better. */
const concernsOneSession = (error: unknown): boolean =>
  error instanceof ApiError &&
  error.code !== undefined &&
  error.code !== 'storage_quota_exceeded' &&
  (isMaintenance(error) || ![401, 429, 503].includes(error.status));

export class Sender {
  /** Events that the server has taken. */
  sent = 0;
  private readonly account: Account;
  private readonly api: ApiClient;
  private member?: string;

  constructor(
    private readonly spool: Spool,
    private readonly lock: UploadLock,
    api: ApiClient,
  ) {
    // Today's choice has no say: each batch names its own workspace.
    this.api = api.inWorkspace(undefined);
    this.account = accountOf(api.signIn);
  }

  /** Sends all that is this member's. Sessions take turns, so a long or a failing one holds back no other. */
  async sendAll(): Promise<void> {
    const failures: unknown[] = [];
    const gate = new Gate(this.spool, this.api);
    const queue = Outbox.all(this.spool)
      .map((outbox) => ({ outbox, start: outbox.oldest()?.queuedAt ?? '' }))
      .sort((a, b) => a.start.localeCompare(b.start))
      .map(({ outbox }) => outbox);
    // Learnt while the key still works: once it has lapsed, nobody can say whose its events are.
    const known = this.account.member ?? readStatus(this.spool).members?.[this.account.keyId];
    if (queue.length > 0 && !known) await this.whoAmI();

    for (let outbox = queue.shift(); outbox; outbox = queue.shift()) {
      try {
        if (await this.sendNext(gate, outbox)) queue.push(outbox);
      } catch (error) {
        if (!concernsOneSession(error)) throw error;
        failures.push(error);
      }
    }
    if (failures.length > 0) throw failures[0];
  }

  private async whoAmI(): Promise<string> {
    if (this.member === undefined) {
      this.member = memberOf(await this.api.get<Me>('/v1/me'));
      updateStatus(this.spool, { members: { ...readStatus(this.spool).members, [this.account.keyId]: this.member } });
    }
    return this.member;
  }

  private async isMine(account: Account): Promise<boolean> {
    if (isSameSignIn(account, this.account)) return true;
    const me = await this.whoAmI();
    return me === (account.member ?? readStatus(this.spool).members?.[account.keyId]);
  }

  private async nextLoad(outbox: Outbox): Promise<Load | undefined> {
    let load: Load | undefined;
    let bytes = 0;
    for (const file of outbox.files()) {
      const batch = outbox.read(file);
      if (!batch) {
        recordDrop(this.spool, outbox.name, `the batch ${outbox.name}/${file} is damaged`);
        outbox.remove([file]);
      } else if (await this.isMine(batch.account)) {
        bytes += bytesOf(batch.events);
        const events = [...(load?.batch.events ?? []), ...batch.events];
        if (load && (bytes > BATCH_BYTES || events.length > LIMITS.eventsPerBatch)) break;
        load = {
          files: [...(load?.files ?? []), file],
          batch: { ...(load?.batch ?? batch), events, close: batch.close },
        };
        if (batch.close) break;
      }
    }
    return load;
  }

  /** False when the session has nothing more to send. */
  private async sendNext(gate: Gate, outbox: Outbox): Promise<boolean> {
    const load = await this.nextLoad(outbox);
    if (!load) return false;
    try {
      await this.deliver(gate, outbox.name, load.batch);
    } catch (error) {
      enforce(this.spool, outbox);
      if (error instanceof LeftOutError) return false;
      if (!isFinal(error)) throw error;
      this.spool.log(`${outbox.name} is no longer recorded: ${error.message}`);
      saveCursor(this.spool, outbox.name, { ...newCursor(), final: error.code });
      outbox.clear();
      return false;
    }
    outbox.remove(load.files);
    recordDelivery(this.spool, outbox.name);
    return true;
  }

  private async deliver(gate: Gate, name: string, spooled: Batch): Promise<void> {
    const { workspace } = spooled.account;
    await gate.admit(name, workspace, readVerdict(this.spool, name) ? undefined : remoteOf(spooled.attach));
    const verdict = readVerdict(this.spool, name);
    const batch = verdict?.toolOutput ? spooled : { ...spooled, events: spooled.events.map(withoutToolOutput) };

    const cursor = readCursor(this.spool, name);
    if (cursor.remote?.keyId === this.account.keyId && isPinned(verdict, this.account)) {
      try {
        return await this.deliverTo(name, cursor.remote.id, batch);
      } catch (error) {
        // Attaching tells a deleted session from one that the server has lost.
        if (!(error instanceof ApiError && error.code === 'not_found')) throw error;
      }
    }
    this.lock.renew();
    const { session } = await gate.attach(name, workspace, { ...batch.attach, brief: false });
    saveCursor(this.spool, name, { ...cursor, remote: { keyId: this.account.keyId, id: session.id } });
    await this.deliverTo(name, session.id, batch);
  }

  private async deliverTo(name: string, sessionId: string, { events, close }: Batch): Promise<void> {
    await this.sendEvents(name, sessionId, events);
    if (close) await this.api.post(route`/v1/sessions/${sessionId}/close`, close);
  }

  private sendEvents(name: string, sessionId: string, all: NewEventInput[]): Promise<void> {
    const drop = (event: NewEventInput | undefined, cause: string): void =>
      recordDrop(this.spool, name, `the server refused event ${event?.key} of ${sessionId}: ${cause}`);
    const send = async (events: NewEventInput[]): Promise<void> => {
      this.lock.renew();
      const { rejected } = await this.api.post<SentEvents>(route`/v1/sessions/${sessionId}/events`, { events });
      for (const { index, message } of rejected) drop(events[index], message);
      this.sent += events.length - rejected.length;
    };
    return sendWhatIsTaken(all, send, drop);
  }
}
