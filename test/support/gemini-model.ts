import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import type { Reply, Script } from './scripted-model.js';

function responseOf({ say, think, use, input, inputTokens = 100 }: Reply) {
  const parts = [
    think && { text: think, thought: true },
    say && { text: say },
    use && { functionCall: { name: use, args: input } },
  ];
  return JSON.stringify({
    candidates: [{ index: 0, content: { role: 'model', parts: parts.filter(Boolean) }, finishReason: 'STOP' }],
    usageMetadata: { promptTokenCount: inputTokens, candidatesTokenCount: 10, totalTokenCount: inputTokens + 10 },
  });
}

/** A scripted model that speaks Google's generateContent. Side calls and calls past the script get `sideReply`. */
export async function startGeminiModel(steps: Script = []) {
  const script = [...steps];
  /** The bodies of the calls that offered tools. */
  const requests: string[] = [];
  const server = createServer(async (request, response) => {
    const raw = await readText(request);
    const method = /:(\w+)/.exec(request.url!)?.[1];
    if (!/generateContent$/i.test(method ?? '')) return void response.writeHead(404).end('{}');
    const body = JSON.parse(raw);
    const offersTools = body.tools?.some((tool) => tool.functionDeclarations?.length > 0);
    if (offersTools) requests.push(raw);

    const next = (offersTools && script.shift()) || { say: model.sideReply };
    const step = typeof next === 'function' ? await next(body) : next;
    const json = { 'content-type': 'application/json' };
    if ('status' in step) {
      const error = { code: step.status, message: 'Refused by the script.', status: 'INVALID_ARGUMENT' };
      response.writeHead(step.status, json).end(JSON.stringify({ error }));
    } else if (method === 'generateContent') response.writeHead(200, json).end(responseOf(step));
    else response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${responseOf(step)}\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const model = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    script,
    requests,
    sideReply: 'ok',
    close() {
      server.close().closeAllConnections();
    },
  };
  return model;
}
