// What the clients send. Each has a store and a session of its own, and sends both servers the same.
import { createHash } from 'node:crypto';
import { prose } from '../prose.mjs';

const MEMORIES_PER_STORE = 100;
const MEMORY_BYTES = 500;
const EVENTS_PER_BATCH = 50;
const EVENT_TEXT_BYTES = 900;
const BATCH_NUMBER = '<batch>';

const sha256 = (text) => createHash('sha256').update(text).digest('hex');

export async function preparePlace(api, number) {
  const store = await api.post('/v1/memory_stores', { name: `notes-${number}` });
  const writes = Array.from({ length: MEMORIES_PER_STORE }, (_, index) => ({
    op: 'put',
    path: `/note-${index}.md`,
    content: prose(number * MEMORIES_PER_STORE + index, MEMORY_BYTES),
  }));
  const { data } = await api.post(`/v1/memory_stores/${store.id}/batch`, { writes });
  const { session } = await api.post('/v1/sessions/attach', {
    harness: 'claude-code',
    external_id: `bench-${number}`,
    cwd: `/work/service-${number}`,
  });
  const memories = data.map(({ memory }) => ({
    path: `/v1/memory_stores/${store.id}/memories/${memory.id}`,
    sha256: memory.content_sha256,
  }));
  const events = `/v1/sessions/${session.id}/events`;
  await api.post(events, batchOf(number));
  return { number, memories, events };
}

function reader(target, { memories }) {
  let count = 0;
  return () => target.send(memories[count++ % memories.length].path);
}

/** Replaces the whole text, which is the most that a write can ask of the index. */
function writer(target, { number, memories }) {
  const heads = structuredClone(memories);
  let count = 0;
  return async () => {
    const head = heads[count++ % heads.length];
    const content = prose((number + 1) * 1_000_000 + count, MEMORY_BYTES);
    const precondition = { type: 'content_sha256', content_sha256: head.sha256 };
    await target.send(head.path, JSON.stringify({ content, precondition }));
    head.sha256 = sha256(content);
  };
}

/** A turn: a prompt, 24 tool calls with their results, of which one shows a password, and a reply. */
function eventOf(seed, index) {
  const key = `${BATCH_NUMBER}-${index}`;
  const text = prose(seed + index, EVENT_TEXT_BYTES) + (index === 2 ? '\nDB_PASSWORD=k3v9Qz71xLp0' : '');
  const content = [{ type: 'text', text }];
  if (index === 0) return { type: 'user.message', key, content };
  if (index === EVENTS_PER_BATCH - 1) return { type: 'agent.message', key, content };
  return index % 2 === 1
    ? { type: 'agent.tool_use', key, name: 'Write', input: { file_path: `src/part-${index}.md`, content: text } }
    : { type: 'agent.tool_result', key, tool_use_id: `${BATCH_NUMBER}-${index - 1}`, content, is_error: false };
}

function batchOf(number) {
  const events = Array.from({ length: EVENTS_PER_BATCH }, (_, index) => eventOf(number * EVENTS_PER_BATCH, index));
  return { events };
}

let batches = 0;

function recorder(target, { number, events }) {
  const body = JSON.stringify(batchOf(number));
  return async () => {
    const answer = await target.send(events, body.replaceAll(BATCH_NUMBER, `${++batches}`));
    if (answer.includes('"error_code"')) throw new Error(`Events were refused: ${answer}`);
  };
}

const appender = (target, place) => recorder(target, { ...place, events: `/append-only${place.events}` });

/** `warmUp` is in requests: enough for V8 to compile what they run. */
export const WORK = [
  { name: 'read', clientOf: reader, warmUp: 4000, must: 0.5, aim: 0.8 },
  { name: 'write', clientOf: writer, warmUp: 500, must: 0.2, aim: 0.5 },
  { name: 'ingest', clientOf: recorder, warmUp: 200, must: 0.5, aim: 0.8 },
  { name: 'ingest, against appending alone', clientOf: recorder, bareClientOf: appender, warmUp: 50 },
];
