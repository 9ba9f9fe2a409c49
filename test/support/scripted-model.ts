import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';

export type Step = { say: string } | { use: string; input: object } | { status: number };

const newId = (prefix: string) => `${prefix}_${randomBytes(12).toString('hex')}`;

function streamOf(step: Exclude<Step, { status: number }>, model: string) {
  const [block, delta] =
    'say' in step
      ? [
          { type: 'text', text: '' },
          { type: 'text_delta', text: step.say },
        ]
      : [
          { type: 'tool_use', id: newId('toolu'), name: step.use, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(step.input) },
        ];
  const usage = { input_tokens: 100, output_tokens: 10 };
  return [
    {
      type: 'message_start',
      message: { id: newId('msg'), type: 'message', role: 'assistant', model, content: [], usage },
    },
    { type: 'content_block_start', index: 0, content_block: block },
    { type: 'content_block_delta', index: 0, delta },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'say' in step ? 'end_turn' : 'tool_use' }, usage },
    { type: 'message_stop' },
  ];
}

/**
 * A language model that speaks Anthropic's streaming protocol and answers with `steps`, in order. A step that is a
 * function runs when its turn comes. Side calls, which offer no tools, and calls past the script are told "ok".
 */
export async function startScriptedModel(steps: (Step | (() => Promise<Step>))[]) {
  const script = [...steps];
  /** The bodies of the calls that offered tools. */
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    const raw = await readText(request);
    if (!request.url?.split('?')[0].endsWith('/messages')) return void response.writeHead(404).end('{}');
    const { model, tools = [] } = JSON.parse(raw);
    if (tools.length > 0) requests.push(raw);
    const next = (tools.length > 0 && script.shift()) || { say: 'ok' };
    const step = typeof next === 'function' ? await next() : next;
    if ('status' in step) {
      script.unshift(step);
      const error = { type: 'error', error: { type: 'invalid_request_error', message: 'Refused by the script.' } };
      return void response.writeHead(step.status, { 'content-type': 'application/json' }).end(JSON.stringify(error));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(
      streamOf(step, model)
        .map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`)
        .join(''),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close() {
      server.close().closeAllConnections();
    },
  };
}
