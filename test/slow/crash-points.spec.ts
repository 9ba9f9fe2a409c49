// A worker process is killed on each side of each commit of a hosted turn.
import { afterEach, beforeAll, describe, expect, it } from '@jest/globals';
import { Hosted, hostedTeam } from '../support/hosted.js';
import { Machine } from '../support/machine.js';
import { MINUTE, useWorld } from '../support/world.js';

const world = useWorld({ worker: false });
const STORY = ['user.message', 'agent.mcp_tool_use', 'agent.mcp_tool_result', 'agent.message', 'session.status_idle'];
const RETRY_EVENTS = ['session.status_running', 'session.status_rescheduled', 'session.error'];

const saveThenAnswer = ({ messages }) =>
  JSON.stringify(messages).includes('"tool_result"')
    ? { say: 'Saved.' }
    : { use: 'write_memory', input: { path: '/a.md', content: 'once', append: true } };

// A commit that claims a step or stores an event is noted, and waits for whoever holds a lock of its name.
beforeAll(() =>
  world.sql(`
    CREATE TABLE commits (tenant text, name text);
    CREATE FUNCTION wait_at_commit() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER AS $$
    DECLARE name text := coalesce(TG_ARGV[0], to_jsonb(NEW) ->> 'type');
    BEGIN
      INSERT INTO commits VALUES (NEW.tenant_id, name);
      PERFORM pg_advisory_xact_lock_shared(hashtext(name));
      RETURN NULL;
    END $$;
    CREATE CONSTRAINT TRIGGER wait_at_commit AFTER INSERT ON session_events INITIALLY DEFERRED
      FOR EACH ROW EXECUTE FUNCTION wait_at_commit();
    CREATE CONSTRAINT TRIGGER wait_at_commit AFTER UPDATE ON sessions INITIALLY DEFERRED
      FOR EACH ROW WHEN (OLD.run ->> 'phase' = 'queued' AND NEW.run ->> 'phase' = 'stepping')
      EXECUTE FUNCTION wait_at_commit('claim')`),
);

const closers: (() => unknown)[] = [];
afterEach(async () => {
  for (const close of closers.splice(0).toReversed()) await close();
  await Machine.disposeAll();
  // The next worker process goes by the real time.
  world.clock.advance(Date.now() - world.clock.now().getTime());
});

describe.each(['before', 'after'])('a worker that is killed just %s it commits', (side) => {
  it.each([
    ['its claim of the step', 'claim', 0],
    ["the model's call of a tool", 'agent.mcp_tool_use', 1],
    ["the tool's result", 'agent.mcp_tool_result', 0],
    ["the model's answer", 'agent.message', 1],
  ])('%s leaves the log of a clean run', async (_, name, lostReplies) => {
    const { member, model } = await hostedTeam(world, Array(4).fill(saveThenAnswer));
    const gate = await world.hold('SELECT pg_advisory_xact_lock(hashtext($1))', name);
    closers.push(() => gate.release());
    const worker = new Machine({ DATABASE_URL: world.database.url }).start('worker');
    await worker.untilPrinted(/running/);
    const session = await Hosted.start(member);
    await gate.untilBlocked(1);

    await worker.stop('SIGKILL');
    // Left alone, the commit goes through with nobody to hear of it.
    if (side === 'before') {
      await world.sql(`SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity
                        WHERE datname = current_database() AND wait_event = 'advisory'`);
    }
    await gate.release();
    await (await world.holdLock(member, 'session', session.id)).release();
    const commits = 'SELECT FROM commits WHERE tenant = $1 AND name = $2';
    expect(await world.sql(commits, member.about.tenantId, name)).toHaveLength(side === 'before' ? 0 : 1);
    // The queue would keep the dead worker's job for half a minute, which the clock does not move.
    await world.sql('DELETE FROM bullmq.job');
    world.clock.advance(MINUTE);
    closers.push((await world.startServer({ worker: true })).close);

    expect(await session.idle()).toEqual({ type: 'end_turn' });
    expect((await session.types()).filter((stored) => !RETRY_EVENTS.includes(stored))).toEqual(STORY);
    expect(await world.sql('SELECT FROM memory_versions WHERE session_id = $1', session.id)).toHaveLength(1);
    expect(model.requests).toHaveLength(side === 'before' ? 2 + lostReplies : 2);
  });
});
