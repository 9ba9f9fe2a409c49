import { Agent, reply, say, tool } from './agent.js';
import { HandRunner, Hosted } from './hosted.js';
import { Store } from './memory.js';
import { MINUTE, type Member, type World } from './world.js';

/** Puts a string in every place that erasure cleans. The tenant has a default model, and a worker that indexes. */
export async function spill(world: World, admin: Member, leak: string) {
  const root = `/home/${leak}`;
  const git = { remote: `git@git.example:acme/${leak}.git`, root, branch: `fix-${leak}` };
  const place = { cwd: `${root}/${leak}`, git };
  const named = { name: leak, description: `About ${leak}`, metadata: { [leak]: leak } };

  const agent = await Agent.start(admin, { ...place, external_id: leak, title: leak, model: { id: leak } });
  await agent.send(
    say(`Use ${leak} to deploy`, { key: `line-${leak}` }),
    tool('Bash', { command: `deploy ${leak}` }, `Error: ${leak} was refused`, true),
    reply(`I used ${leak}.`),
  );
  await admin.post(agent.path, { group: leak, metadata: named.metadata });
  await admin.post(`/v1/projects/${agent.attachment.project.id}/remotes`, { remote: `git.example/moved/${leak}` });

  const colleague = await world.newMember({ beside: admin });
  const lists = { next_steps: [leak], open_questions: [leak], files_touched: [leak] };
  const text = { summary: `Rotate ${leak}`, ...lists, from_session_id: agent.id };
  const declined = await admin.post('/v1/handoffs', { ...text, to_user: colleague.about.email });
  await colleague.post(`/v1/handoffs/${declined.id}/decline`, { reason: `Not ${leak}` });
  await Agent.finished(admin, 'Tidy up', { cwd: `/tmp/${leak}`, git: null });
  await Agent.start(admin, { cwd: `/tmp/${leak}`, git: null, briefing_id: leak });

  const store = new Store(admin, (await admin.post('/v1/memory_stores', named)).id);
  const fields = ['title', 'tags', 'links', 'supersedes', 'branch', 'files', 'commit'];
  const note = `---\n${fields.map((field) => `${field}: ${leak}\n`).join('')}pinned: true\n---\nThe key is ${leak}.`;
  const first = await store.write(`/keys/${leak}.md`, `It was ${leak}.`);
  await store.write(`/keys/${leak}.md`, note);
  await store.tryUpdate(first, { content: `It was ${leak}, I think.` });
  const link = await admin.post(`${store.route}/links`, { kind: 'web', folder: `/${leak}/`, documents: [] });

  const environment = await admin.post('/v1/environments', named);
  const { id } = await admin.post('/v1/agents', { name: leak, model: 'claude-sonnet-4-6', system: `Use ${leak}.` });
  await Hosted.start(admin, `Try ${leak}`, { agent: id, environment_id: environment.id });
  const runner = await HandRunner.take(admin, environment.id);
  await admin.post(runner.path, { metadata: named.metadata });

  const harnesses = [
    {
      harness: leak,
      last_delivery_at: null,
      waiting_events: 0,
      oldest_waiting_at: null,
      dropped: 0,
      last_drop_at: null,
    },
  ];
  await admin.post('/v1/capture_health', { id: 'laptop', name: leak, client_version: leak, trouble: leak, harnesses });
  await world.pass(MINUTE, admin);

  // What only a remote's answer, a reply under way or an unlikely client would put there.
  const [json, tenant] = [`'{"note": "${leak}"}'`, `tenant_id = '${admin.about.tenantId}'`];
  await world.sql(`
    UPDATE memory_links SET state = ${json}, skipped = '[{"path": "/${leak}", "code": "not_text"}]', paused = true
     WHERE id = '${link.id}';
    UPDATE memories SET commit = '${leak}', supersedes = '{/${leak}}' WHERE id = '${first.id}';
    UPDATE sessions SET forked_from = '{"session_id": "${leak}"}', run = ${json} WHERE id = '${agent.id}';
    UPDATE session_events SET type = 'agent.${leak}' WHERE session_id = '${agent.id}' AND type = 'agent.message';
    UPDATE work_items SET runner_id = '${leak}', stores = '[{"mount_path": "/${leak}"}]' WHERE ${tenant};
    INSERT INTO pollers (tenant_id, environment_id, worker_sha256, name, runner_id, seen_at)
    VALUES ('${admin.about.tenantId}', '${environment.id}', 'a', '${leak}', '${leak}', now());
    UPDATE credentials SET name = '${leak}' WHERE id = '${colleague.about.keyId}';
    INSERT INTO probe_results SELECT tenant_id, workspace_id, id, '["${leak}"]', now() FROM workspace_revisions
     WHERE ${tenant} ON CONFLICT DO NOTHING;
    INSERT INTO session_previews VALUES ('${admin.about.tenantId}', '${agent.id}', 1, 1, 'agent.message', '"${leak}"')`);
  return { agent, store };
}
