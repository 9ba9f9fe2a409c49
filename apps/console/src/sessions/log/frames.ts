import { createParser } from 'eventsource-parser';
import type { PreviewEvent, SessionEvent } from '#libs/contract';

export type Frame = SessionEvent | PreviewEvent;

/** Three of the server's pings. A line that has died, as after a laptop's sleep, gives no other sign. */
const SILENCE_MS = 45_000;

/** Hands over what has come, a chunk at a time, until the stream ends or falls silent. */
export async function readFrames({ body }: Response, take: (frames: Frame[]) => void): Promise<void> {
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  const frames: Frame[] = [];
  const parser = createParser({
    onEvent: ({ event, data }) => event !== 'error' && frames.push(JSON.parse(data) as Frame),
  });
  for (;;) {
    const silence = setTimeout(() => void reader.cancel(), SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(silence));
    if (done) return;
    parser.feed(value);
    if (frames.length > 0) take(frames.splice(0));
  }
}
