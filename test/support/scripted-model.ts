import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';

interface Call {
  use: string;
  /** A string is sent as it is, so that it can be broken JSON. */
  input: object | string;
  /** In the Responses protocol: the group that the tool is in. */
  namespace?: string;
  /** In the Responses protocol: the tool takes text, not JSON. */
  freeform?: true;
}

export interface Reply extends Partial<Call> {
  /** A list is streamed piece by piece, and a promise in it holds the stream until it is settled. */
  say?: string | (string | Promise<unknown>)[];
  think?: string;
  calls?: Call[];
  inputTokens?: number;
  cachedTokens?: number;
  refuse?: true;
  /** It has run into the limit on output. */
  atLimit?: true;
  /** The connection ends before the reply does. */
  cut?: true;
  /** The connection ends with no answer at all. */
  hangUp?: true;
}

/** It is given again and again, unless it says how many `times`. */
interface Failure {
  status: number;
  message?: string;
  headers?: Record<string, string>;
  times?: number;
}

export type Step = Reply | Failure;
export type Script = (Step | ((body) => Step | Promise<Step>))[];

const newId = (prefix: string) => `${prefix}_${randomBytes(12).toString('hex')}`;
const jsonOf = ({ input }: Call) => (typeof input === 'string' ? input : JSON.stringify(input));
const callsOf = (reply: Reply) => (reply.use ? [reply as Call] : (reply.calls ?? []));
const endingOf = (reply: Reply) => [reply.refuse, reply.atLimit, callsOf(reply).length > 0, true].findIndex(Boolean);

async function* piecesOf({ say = [] }: Reply) {
  for (const piece of [say].flat()) {
    if (typeof piece === 'string') yield piece;
    else await piece;
  }
}

async function* asMessages(reply: Reply, model: string) {
  const usage = {
    input_tokens: reply.inputTokens ?? 100,
    output_tokens: 10,
    cache_read_input_tokens: reply.cachedTokens ?? 0,
  };
  let index = -1;
  const start = (content_block) => ({ type: 'content_block_start', index: ++index, content_block });
  const add = (delta) => ({ type: 'content_block_delta', index, delta });
  const stop = () => ({ type: 'content_block_stop', index });

  yield {
    type: 'message_start',
    message: { id: newId('msg'), type: 'message', role: 'assistant', model, content: [], usage },
  };
  if (reply.think) {
    yield start({ type: 'thinking', thinking: '' });
    yield* [
      add({ type: 'thinking_delta', thinking: reply.think }),
      add({ type: 'signature_delta', signature: 'signed' }),
      stop(),
    ];
  }
  if (reply.say) {
    yield start({ type: 'text', text: '' });
    for await (const text of piecesOf(reply)) yield add({ type: 'text_delta', text });
    yield stop();
  }
  for (const call of callsOf(reply)) {
    yield start({ type: 'tool_use', id: newId('toolu'), name: call.use, input: {} });
    yield* [add({ type: 'input_json_delta', partial_json: jsonOf(call) }), stop()];
  }
  if (reply.cut) return;
  const stop_reason = ['refusal', 'max_tokens', 'tool_use', 'end_turn'][endingOf(reply)];
  yield* [{ type: 'message_delta', delta: { stop_reason }, usage }, { type: 'message_stop' }];
}

async function* asChatCompletions(reply: Reply, model: string) {
  const chunk = (delta, finish_reason = null) => ({ id: 'chat', model, choices: [{ index: 0, delta, finish_reason }] });
  if (reply.think) yield chunk({ reasoning_content: reply.think });
  for await (const content of piecesOf(reply)) yield chunk({ content });
  for (const [index, call] of callsOf(reply).entries()) {
    // As some local servers do, it numbers the calls of each reply from nought.
    yield chunk({
      tool_calls: [
        { index, id: `call_${index}`, type: 'function', function: { name: call.use, arguments: jsonOf(call) } },
      ],
    });
  }
  if (reply.cut) return;
  yield chunk({}, ['content_filter', 'length', 'tool_calls', 'stop'][endingOf(reply)]);
  const cached = reply.cachedTokens ?? 0;
  const usage = {
    prompt_tokens: (reply.inputTokens ?? 100) + cached,
    completion_tokens: 10,
    prompt_tokens_details: { cached_tokens: cached },
  };
  yield { id: 'chat', model, choices: [], usage };
}

async function* asResponses(reply: Reply, model: string) {
  const response = { id: newId('resp'), object: 'response', model };
  const output = [];
  const done = (item) => ({ type: 'response.output_item.done', output_index: output.push(item) - 1, item });

  yield { type: 'response.created', response };
  if (reply.think)
    yield done({ type: 'reasoning', id: newId('rs'), summary: [{ type: 'summary_text', text: reply.think }] });
  if (reply.say) {
    const message = { type: 'message', id: newId('msg'), role: 'assistant', content: [] };
    let text = '';
    yield { type: 'response.output_item.added', output_index: output.length, item: message };
    for await (const delta of piecesOf(reply)) {
      text += delta;
      yield { type: 'response.output_text.delta', item_id: message.id, output_index: output.length, delta };
    }
    yield done({ ...message, content: [{ type: 'output_text', text, annotations: [] }] });
  }
  for (const call of callsOf(reply)) {
    const named = { call_id: newId('call'), name: call.use, namespace: call.namespace };
    yield call.freeform
      ? done({ type: 'custom_tool_call', id: newId('ctc'), ...named, input: call.input })
      : done({ type: 'function_call', id: newId('fc'), ...named, arguments: jsonOf(call) });
  }
  if (reply.cut) return;
  const input_tokens = reply.inputTokens ?? 100;
  const usage = { input_tokens, output_tokens: 10, total_tokens: input_tokens + 10 };
  yield { type: 'response.completed', response: { ...response, status: 'completed', output, usage } };
}

const PROTOCOLS = { '/messages': asMessages, '/chat/completions': asChatCompletions, '/responses': asResponses };

/** A Responses request may list its tools among its input. */
const offersTools = (body) => [body, ...[body.input ?? []].flat()].some(({ tools }) => tools?.length > 0);

/**
 * A language model that speaks Anthropic Messages, Chat Completions and Responses, and answers with `steps`, in order. A
 * step that is a function runs when its turn comes. Side calls, which offer no tools, and calls past the script are told "ok".
 */
export async function startScriptedModel(steps: Script = []) {
  const script = [...steps];
  const sideScript: Script = [];
  /** The bodies of the calls that offered tools. */
  const requests: string[] = [];
  /** Every call. `left` is set once its caller has hung up, or it has been answered. */
  const calls = [];
  const server = createServer(async (request, response) => {
    const raw = await readText(request);
    const path = request.url!.split('?')[0];
    const protocol = Object.entries(PROTOCOLS).find(([ending]) => path.endsWith(ending))?.[1];
    if (!protocol) return void response.writeHead(404).end('{}');
    const body = JSON.parse(raw);
    const call = { path, headers: request.headers, body, raw, left: false };
    calls.push(call);
    response.once('close', () => (call.left = true));
    if (offersTools(body)) requests.push(raw);

    const next = (offersTools(body) ? script : sideScript).shift() || { say: 'ok' };
    const step = typeof next === 'function' ? await next(body) : next;
    if ('status' in step) {
      const { status, message = 'Refused by the script.', headers, times = Infinity } = step;
      if (times > 1) script.unshift({ ...step, times: times - 1 });
      const error = { type: 'error', error: { type: 'invalid_request_error', message } };
      return void response
        .writeHead(status, { 'content-type': 'application/json', ...headers })
        .end(JSON.stringify(error));
    }
    if (step.hangUp) return void request.socket.destroy();
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for await (const event of protocol(step, body.model)) {
      response.write(`${'type' in event ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    }
    response.end(protocol === asChatCompletions && !step.cut ? 'data: [DONE]\n\n' : '');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    /** What is left of it. It may be added to. */
    script,
    /** Replies for the side calls, in place of "ok". */
    sideScript,
    requests,
    calls,
    close() {
      server.close().closeAllConnections();
    },
  };
}

export type ScriptedModel = Awaited<ReturnType<typeof startScriptedModel>>;

/** A step that is not answered until the test says how. */
export function heldStep() {
  let answer: (step?: Step) => void;
  let arrive: (body) => void;
  const answered = new Promise<Step>((resolve) => (answer = (step = { say: 'late' }) => resolve(step)));
  const reached = new Promise((resolve) => (arrive = resolve));
  const step = (body) => {
    arrive(body);
    return answered;
  };
  return { step, reached, answer: answer! };
}
