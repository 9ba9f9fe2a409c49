import { expect, it } from '@jest/globals';
import { ApiClient } from '#libs/client';
import { Agent } from '../support/agent.js';
import { useWorld, type Member } from '../support/world.js';

const world = useWorld({ worker: false });

/** The type of the first event, or `ended`. */
async function nextOf(reader: Member, agent: Agent) {
  const stream = await new ApiClient({ url: world.url, key: reader.key }).stream(`${agent.path}/events/stream`);
  const next = stream.next().then(
    ({ value }) => value?.event ?? 'ended',
    () => 'ended',
  );
  return { next };
}

it('tells an idle stream of each change whose hint was lost', async () => {
  const owner = await world.newMember();
  const colleague = await world.newMember({ beside: owner });
  const [written, archived, deleted, unshared] = await Promise.all([1, 2, 3, 4].map(() => Agent.start(owner)));
  await owner.post(`${unshared.path}/share`, { with_user: colleague.about.email });
  const streams = await Promise.all([
    ...[written, archived, deleted].map((agent) => nextOf(owner, agent)),
    nextOf(colleague, unshared),
  ]);
  // A ping shows that a stream opened since has had its first read, which would find the changes by itself.
  const last = await fetch(`${world.url}${unshared.path}/events/stream`, { headers: { 'x-api-key': owner.key } });
  await last.body.getReader().read();

  await world.sql(
    `WITH s AS (UPDATE sessions SET event_count = event_count + 1 WHERE id = $1 RETURNING *)
     INSERT INTO session_events SELECT tenant_id, id, event_count, 'agent.message', NULL, '{}', 2, now(), now() FROM s`,
    written.id,
  );
  await world.sql('UPDATE sessions SET archived_at = now() WHERE id = $1', archived.id);
  await world.sql('DELETE FROM sessions WHERE id = $1', deleted.id);
  await world.sql('DELETE FROM session_shares WHERE session_id = $1', unshared.id);

  expect(await Promise.all(streams.map(({ next }) => next))).toEqual([
    'agent.message',
    'ended',
    'session.deleted',
    'ended',
  ]);
}, 90_000);
