import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import type { PreviewEvent } from '#libs/contract';

/** The sending end of a stream of server-sent events. */
export class SseWriter {
  constructor(
    private readonly response: ServerResponse,
    private readonly closed: AbortSignal,
  ) {
    response.writeHead(200, { 'content-type': 'text/event-stream; charset=utf-8', 'x-accel-buffering': 'no' });
    response.flushHeaders();
  }

  /** The official SDKs drop a frame that is not named after its type. */
  send(event: { id: string; type: string } | PreviewEvent): Promise<void> {
    return this.write(
      `event: ${event.type}\n${'id' in event ? `id: ${event.id}\n` : ''}data: ${JSON.stringify(event)}\n\n`,
    );
  }

  ping(): Promise<void> {
    return this.write(': ping\n\n');
  }

  /** Waits for a slow reader, so that it costs one page of memory and not its whole backlog. */
  private async write(frame: string): Promise<void> {
    if (this.closed.aborted || this.response.write(frame)) return;
    await once(this.response, 'drain', { signal: this.closed }).catch(() => undefined);
  }
}
