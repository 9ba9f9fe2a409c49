// Writes the sessions in opencode's database to files: a session's line, then one for each message, its subagents' too.
import { appendFileSync, existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Machine } from '../connector.js';
import { pathsIn } from '../look-up.js';
import { type Fields, fieldsOf } from '../values.js';
import { dataFolder } from './folders.js';
import { type Opencode, sqlText } from './program.js';

/** opencode holds all of an answer in memory, and takes a second to start. */
const BATCH = { bytes: 32 * 1024 * 1024, sessions: 500 };

/** A fork does not name its parent, but its copies keep the times of their originals. */
const SESSIONS = `
  WITH last_copy AS (
    SELECT s.id, max(m.time_created) AS created, m.data ->> '$.time.completed' AS completed
      FROM session s JOIN message m ON m.session_id = s.id AND m.time_created < s.time_created GROUP BY s.id)
  SELECT json_object(
    'info', json_object('id', s.id, 'parentID', s.parent_id, 'directory', s.directory, 'model', json(s.model),
                        'metadata', json(s.metadata), 'time', json_object('created', s.time_created)),
    'parent', json((SELECT json_object('id', o.id, 'lastCopyAt', coalesce(c.completed, c.created))
                      FROM session o JOIN message m ON m.session_id = o.id AND m.time_created = c.created
                     WHERE o.time_created <= c.created LIMIT 1)),
    'bytes', (SELECT total(length(data)) FROM part WHERE session_id = s.id)) AS line
    FROM session s LEFT JOIN last_copy c ON c.id = s.id ORDER BY s.time_created`;

const messagesOf = (ids: string[]): string => `
  SELECT json_object(
    'info', json_set(json_remove(m.data, '$.summary.diffs'), '$.id', m.id, '$.sessionID', m.session_id),
    'parts', json((SELECT json_group_array(json_set(json_remove(data, '$.url', '$.state.attachments'), '$.id', id))
                     FROM (SELECT id, data FROM part WHERE message_id = m.id ORDER BY id)))) AS line
    FROM message m WHERE m.session_id IN (${ids.map(sqlText).join(', ')}) ORDER BY m.time_created, m.id`;

interface Family {
  path: string;
  ids: string[];
  bytes: number;
}

export function hasDatabase(machine: Machine): boolean {
  const chosen = machine.env.OPENCODE_DB;
  return chosen
    ? existsSync(chosen) || existsSync(join(dataFolder(machine), chosen))
    : pathsIn(dataFolder(machine), /^opencode.*\.db$/).length > 0;
}

const append = ({ path }: Family, record: Fields): void =>
  appendFileSync(path, `${JSON.stringify(record)}\n`, { mode: 0o600 });

function* batchesOf(families: Family[]): Generator<string[]> {
  let [ids, bytes] = [[] as string[], 0];
  for (const family of families) {
    ids.push(...family.ids);
    bytes += family.bytes;
    if (bytes < BATCH.bytes && ids.length < BATCH.sessions) continue;
    yield ids;
    [ids, bytes] = [[], 0];
  }
  if (ids.length > 0) yield ids;
}

export async function exportSessions(opencode: Opencode, folder: string): Promise<string[]> {
  mkdirSync(folder, { recursive: true });
  const familyOf = new Map<unknown, Family>();
  for (const { bytes, ...session } of await opencode.select(SESSIONS)) {
    const { id, parentID } = fieldsOf(session.info);
    const family = familyOf.get(parentID) ?? {
      path: join(folder, `${encodeURIComponent(String(id))}.jsonl`),
      ids: [],
      bytes: 0,
    };
    if (family.ids.length === 0) append(family, session);
    family.ids.push(String(id));
    family.bytes += Number(bytes);
    familyOf.set(id, family);
  }
  const families = [...new Set(familyOf.values())].filter(({ bytes }) => bytes > 0);
  for (const ids of batchesOf(families)) {
    for (const message of await opencode.select(messagesOf(ids))) {
      const family = familyOf.get(fieldsOf(message.info).sessionID);
      if (family) append(family, message);
    }
  }
  return families.map(({ path }) => path);
}
