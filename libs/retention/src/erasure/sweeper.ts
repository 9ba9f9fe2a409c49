import { Injectable } from '@nestjs/common';
import { Database, type Mask, type Tx } from '#libs/platform';
import type { Cleaner } from './cleaner.js';
import type { Findings } from './findings.js';
import type { Leak } from './leak.js';
import { MemoryCleaners } from './memory-cleaners.js';
import { PLACES, type Place, type Table } from './places.js';
import { changesIn, lockRow, readPage, updateRow, type Values } from './rows.js';
import { SessionCleaners } from './session-cleaners.js';

const MOST_PASSES = 5;

interface Hit {
  place: Place;
  row: Values;
  mask: Mask;
}

/** Reads all of a tenant's text a page at a time, holding no lock, and cleans each row in a transaction of its own. */
@Injectable()
export class Sweeper {
  private readonly cleaners: Record<string, Cleaner | undefined>;

  constructor(
    private readonly db: Database,
    memory: MemoryCleaners,
    sessions: SessionCleaners,
  ) {
    this.cleaners = {
      memory_conflicts: memory.conflicts,
      memory_versions: memory.versions,
      memories: memory.heads,
      session_events: sessions.events,
      work_notes: sessions.notes,
      sessions: sessions.sessions,
      handoffs: sessions.handoffs,
      search_documents: sessions.documents,
    } satisfies Partial<Record<Table, Cleaner>>;
  }

  async find(tenantId: string, leak: Leak, findings: Findings): Promise<void> {
    await this.walk(tenantId, leak, findings, () => Promise.resolve());
  }

  /**
   * For a string that is already kept out. A writer that began before that may yet store it, and a fork or a briefing may
   * copy it from a row that is still to be cleaned. So each pass waits for the transactions under way, and only one that
   * finds nothing is the last. False if there was no such pass.
   */
  async erase(tenantId: string, leak: Leak, findings: Findings): Promise<boolean> {
    for (let pass = 0; pass < MOST_PASSES; pass++) {
      await this.db.untilOthersEnd(tenantId);
      // A reply's pieces may each hold a part of it. Its event follows them whole.
      if (pass === 0) await this.db.inTenant(tenantId, (tx) => tx.sql`DELETE FROM session_previews`);
      const hits = await this.walk(tenantId, leak, findings, (hit) =>
        this.db.inTenant(tenantId, (tx) => this.clean(tx, hit)),
      );
      if (hits === 0) return true;
    }
    return false;
  }

  /** Visits each row that holds the string and can be cleaned, and counts them. */
  private async walk(
    tenantId: string,
    leak: Leak,
    findings: Findings,
    visit: (hit: Hit) => Promise<void>,
  ): Promise<number> {
    let hits = 0;
    for (const place of PLACES as readonly Place[]) {
      const mask = place.isClipped ? leak.maskWithPieces : leak.mask;
      for await (const row of this.rowsOf(tenantId, place)) {
        const fields = Object.keys(changesIn(place, row, mask));
        if (fields.length === 0) continue;
        findings.add(place, row, fields);
        if (place.isKept) continue;
        await visit({ place, row, mask });
        hits++;
      }
    }
    return hits;
  }

  private async *rowsOf(tenantId: string, place: Place): AsyncGenerator<Values> {
    const after = (last?: Values): Promise<Values[]> => this.db.inTenant(tenantId, (tx) => readPage(tx, place, last));
    for (let page = await after(); page.length > 0; page = await after(page.at(-1))) yield* page;
  }

  private async clean(tx: Tx, { place, row: seen, mask }: Hit): Promise<void> {
    const { lock, clean } = this.cleaners[place.table] ?? {};
    await lock?.(tx, seen);
    const row = await lockRow(tx, place, seen);
    const changes = row ? changesIn(place, row, mask) : {};
    if (!row || Object.keys(changes).length === 0) return;
    const save = (values: Values): Promise<void> => updateRow(tx, place, row, values);
    await (clean ? clean(tx, { row, changes, mask, save }) : save(changes));
  }
}
