// Small transcripts in the formats that `carryover import` reads.
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';

const START = Date.parse('2025-03-04T09:00:00Z');

/** That many seconds into every transcript. */
export const at = (seconds: number) => new Date(START + seconds * 1000).toISOString();

/** A string among the records is a line as it stands. */
export const jsonl = (records: unknown[]) =>
  records.map((record) => `${typeof record === 'string' ? record : JSON.stringify(record)}\n`).join('');

export function save(path: string, content: string | Buffer | unknown[]) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, Array.isArray(content) ? jsonl(content) : content);
  return path;
}

/** The contents take turns, from the user's on, a second apart. */
export function claudeRecords(sessionId: string, cwd: string, contents: unknown[], fields = {}) {
  return contents.map((content, index) => {
    const role = index % 2 === 0 ? 'user' : 'assistant';
    const message = { role, content, ...(role === 'assistant' && { model: 'claude-test' }) };
    return {
      type: role,
      uuid: randomUUID(),
      sessionId,
      cwd,
      gitBranch: 'fix-cart',
      timestamp: at(index),
      message,
      ...fields,
    };
  });
}

/** Each entry follows the last that is no sidecar, unless it names its parent. */
export function opensreRecords(id: string, cwd: string, entries: Record<string, unknown>[]) {
  let tip: unknown = null;
  const linked = entries.map((fields, index) => {
    const entry = { id: `e${index}`, parent_id: tip, timestamp: at(index).replace('Z', '+00:00'), ...fields };
    if (!fields.sidecar) tip = entry.id;
    return entry;
  });
  return [{ type: 'session', version: 2, id, created_at: at(0), cwd }, ...linked];
}

export const opensre = {
  message: (role: string, content: string, more = {}) => ({ type: 'message', role, content, ...more }),
  custom: (type: string, more: object) => ({ type: 'custom_message', custom_type: type, ...more }),
  stub: (text: string, kind = 'chat') => opensre.custom('turn_stub', { kind, text }),
};

export function penguinRecords(id: string, workspace: string, payloads: Record<string, unknown>[]) {
  const meta = { session_id: id, provider: 'acme', model_id: 'acme-large', workspace };
  return [meta, ...payloads].map((payload, index) => ({
    timestamp: at(index),
    type: payload === meta ? 'session_meta' : 'role' in payload ? 'model_msg' : 'event_msg',
    payload,
  }));
}

export const penguin = {
  text: (role: string, text: string, more = {}) => ({ type: 'text', role, text, ...more }),
  request: (status: string, ...payloads) => [{ type: 'request_begin' }, ...payloads, { type: 'request_end', status }],
};
