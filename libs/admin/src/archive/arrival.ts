// What changes in a tenant's rows as they are imported.
import { plural } from '#libs/contract';
import type { SecretBox } from '#libs/platform';
import type { Batch, Batches } from './format.js';
import { sealedIn } from './sealed.js';

/** Only an operator sets these, and the roots open the server's own disk, so a file cannot bring them. */
const OPERATOR_SETTINGS = new Map([
  ['requests_per_minute', null],
  ['key_requests_per_minute', null],
  ['storage_bytes', null],
  ['secret_roots', '{}'],
  ['link_roots', '{}'],
]);

export interface Move {
  fromId: string;
  id: string;
  slug: string;
}

export class Arrival {
  /** As the file had them. */
  readonly droppedSettings: Record<string, string> = {};
  readonly unreadableSecrets: string[] = [];

  constructor(
    private readonly move: Move,
    private readonly box: SecretBox,
  ) {}

  async *adapt(batches: Batches): AsyncGenerator<Batch> {
    for await (const batch of batches) {
      if (batch.table === 'tenants') this.adaptTenant(batch);
      this.reseal(batch);
      yield { ...batch, tenant: this.move.id };
    }
  }

  unreadableFailure(): Error {
    const isCopy = this.move.id !== this.move.fromId;
    return new Error(
      `The file has ${plural(this.unreadableSecrets.length, 'secret')} under another master key than this installation's. ` +
        'Give that key to this command as CARRYOVER_PREVIOUS_SECRET_KEY' +
        (isCopy ? '.' : ', or add --allow-unreadable and set each again afterwards.'),
    );
  }

  private adaptTenant({ columns, rows }: Batch): void {
    for (const row of rows) {
      row[columns.indexOf('slug')] = this.move.slug;
      for (const [index, name] of columns.entries()) {
        const [value, unset] = [row[index], OPERATOR_SETTINGS.get(name)];
        if (unset === undefined) continue;
        if (value && value !== unset) this.droppedSettings[name] = value;
        row[index] = unset;
      }
    }
  }

  /** A secret opens only under its tenant's id, and that of a copy is new. */
  private reseal(batch: Batch): void {
    const { box, move } = this;
    for (const value of sealedIn(batch)) {
      const { purpose, sealed } = value;
      if (box.standingOf(sealed) === 'unknown') this.unreadableSecrets.push(purpose);
      else value.replace(box.seal(move.id, purpose, box.open(move.fromId, purpose, sealed)));
    }
  }
}
