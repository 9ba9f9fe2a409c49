import { setTimeout as sleep } from 'node:timers/promises';

const PATIENCE_MS = 10_000;
const LOST_ANSWERS = 0.05;

export interface Call {
  key: string;
  path: string;
  body?: object;
  /** The status that turns it down, where that is a right answer. */
  refusal?: number;
  /** What the history keeps of an answer. */
  keep?: (answer) => object;
}

/** Sends each call to either server, and writes down what its caller could know. */
export class Recorder {
  readonly operations = [];
  private time = 0;

  constructor(
    private readonly urls: string[],
    private readonly random: () => number,
  ) {}

  anyUrl() {
    return this.urls[Math.floor(this.random() * this.urls.length)];
  }

  /** Gives the answer if the call was acknowledged. */
  async once(about: object, call: Call) {
    const began = this.time++;
    const { answer, ...result } = await this.send(call).catch(() => ({ outcome: 'unknown', answer: undefined }));
    const kept = result.outcome === 'ok' ? call.keep?.(answer) : { answer };
    this.operations.push({ ...about, ...result, ...kept, began, ended: this.time++ });
    if (result.outcome === 'ok') return answer;
    if (result.outcome !== 'refused') await sleep(100);
  }

  /** For a call that is safe to repeat. */
  async untilAcknowledged(about: object, call: Call, givenUp: AbortSignal) {
    while (!givenUp.aborted) {
      const answer = await this.once(about, call);
      if (answer) return answer;
    }
  }

  private async send({ key, path, body, refusal }: Call) {
    const response = await fetch(this.anyUrl() + path, {
      method: body ? 'POST' : 'GET',
      headers: { authorization: `Bearer ${key}`, 'content-type': 'application/json' },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(PATIENCE_MS),
    });
    const [{ status, headers }, text] = [response, await response.text()];
    if (status === 200) {
      return this.random() < LOST_ANSWERS ? { outcome: 'unknown' } : { outcome: 'ok', answer: JSON.parse(text) };
    }
    if (status === refusal) return { outcome: 'refused' };
    if (status === 503 && headers.has('retry-after')) return { outcome: 'unknown', answer: '503' };
    return { outcome: 'wrong', answer: `${status} ${text}` };
  }
}
