import { setTimeout as sleep } from 'node:timers/promises';

/** Waits for something that is bound to happen, and returns it. The limit only keeps a failure from hanging. */
export async function until<Value>(what: string, look: () => Value | Promise<Value>, limitMs = 30_000) {
  const deadline = Date.now() + limitMs;
  for (let pauseMs = 15; ; pauseMs = Math.min(pauseMs * 1.3, 100)) {
    const value = await look();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Gave up waiting until ${what}.`);
    await sleep(pauseMs);
  }
}
