// Transcripts with no samples to start from. A record invents each field when a parser first asks for it, and one that
// led the parser to ask for something new is kept, and varied.

const NOT_FIELDS = new Set(['toJSON', 'toString', 'valueOf', 'then', 'constructor']);
const SCALARS = [null, true, false, 0, 1, -1, 1e21, 1_741_078_800_000, '', '2025-03-04T09:00:00Z'];
const DEEPEST = 6;

const isContainer = (value) => typeof value === 'object' && value !== null;

export class Transcripts {
  kept = [[{}], [{}, {}, {}]];
  #asked = new Set();

  constructor(random, texts) {
    Object.assign(this, { random, texts });
  }

  /** Plain records, which `read` has filled in by asking. */
  next(read) {
    const records = this.random.below(8) ? structuredClone(this.random.pick(this.kept)) : this.#spliced();
    this.#forget(records);
    const before = this.#asked.size;
    try {
      read(records.map((record) => this.#inventing(record, '', 0)));
    } catch {
      // The caller reads the plain records again, and reports what is thrown then.
    }
    const plain = JSON.parse(JSON.stringify(records));
    if (this.#asked.size > before) this.kept.push(plain);
    return plain;
  }

  /** A kept transcript with one of its strings replaced. Gives it at any length. */
  pumped() {
    const [json, text] = [JSON.stringify(this.random.pick(this.kept)), this.texts.pumped()];
    const strings = [];
    JSON.parse(json, (_, value) => typeof value === 'string' && strings.push(value));
    const chosen = this.random.pick(strings);
    return (length) => JSON.parse(json, (_, value) => (value === chosen ? text(length) : value));
  }

  #spliced() {
    return structuredClone([...this.random.pick(this.kept), ...this.random.pick(this.kept)].slice(0, 6));
  }

  /** Drops one field, so that it is invented anew. */
  #forget(container, isTop = true) {
    const key = this.random.pick(Object.keys(container));
    if (key === undefined) return;
    const child = container[key];
    if (isContainer(child) && (isTop || this.random.below(4) > 0)) this.#forget(child, false);
    else if (Array.isArray(container)) container[key] = this.#value(DEEPEST - 1);
    else delete container[key];
  }

  #value(depth) {
    const { random, texts } = this;
    const word = () => random.pick(texts.words);
    const flat = [word, word, word, () => texts.short(6), () => random.pick(SCALARS), () => undefined];
    const nested = [() => ({}), () => [{}], () => random.some(3, () => this.#value(depth + 1))];
    return random.pick(depth < DEEPEST ? [...flat, ...nested] : flat)();
  }

  #inventing(value, path, depth) {
    if (!isContainer(value)) return value;
    return new Proxy(value, {
      get: (target, key) => {
        const isItem = Array.isArray(target);
        if (typeof key !== 'string' || NOT_FIELDS.has(key) || (isItem && !/^\d+$/.test(key))) return target[key];
        if (!isItem && !Object.hasOwn(target, key)) target[key] = this.#value(depth);
        const place = `${path}.${isItem ? '' : key}`;
        this.#asked.add(`${place} ${Array.isArray(target[key]) || typeof target[key]}`);
        return this.#inventing(target[key], place, depth + 1);
      },
    });
  }
}
