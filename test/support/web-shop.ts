// A team at work on a web shop, for the console's views that sum work up.
import { Agent, reply, say, tool } from './agent.js';
import { newTeam, type Team } from './console.js';
import { Store } from './memory.js';
import { DAY, HOUR, MINUTE, type Member, type World } from './world.js';

export function place(repository: string, branch = 'main', harness = 'claude-code') {
  const root = `/home/dev/${repository}`;
  return { harness, cwd: root, git: { remote: `git@git.example:acme/${repository}.git`, root, branch } };
}

export async function share(agent: Agent) {
  await agent.member.post(`${agent.path}/share`, { with_user: null });
  return agent;
}

const storeOf = (agent: Agent, member: Member = agent.member) =>
  new Store(member, agent.attachment.project.memory_store_id);

const CHORES = [
  'Speed up the product listing query',
  'Upgrade the image resizer',
  'Fix the flaky basket test',
  'Add a sitemap for the catalogue',
  'Log slow calls to the tax service',
];
/** Sessions and memory changes on each of the thirteen days before today. */
const PACE = [
  [2, 3],
  [3, 5],
  [2, 2],
  [4, 6],
  [3, 3],
  [1, 0],
  [0, 1],
  [3, 4],
  [5, 7],
  [4, 4],
  [5, 8],
  [3, 5],
  [2, 2],
];

async function workOneDay({ lead, backend, frontend }: Team, [sessions, changes]: number[], store: Store) {
  for (let count = 0; count < sessions; count++) {
    const member = [frontend, backend, lead][count % 3];
    await share(await Agent.finished(member, CHORES[count], place('shop')));
  }
  for (let count = 0; count < changes; count++) await store.write('/log/releases.md', '- A release', { append: true });
  for (let count = 2; count < sessions; count++) {
    const { id } = await lead.post('/v1/handoffs', { summary: CHORES[count] });
    await lead.post(`/v1/handoffs/${id}/cancel`);
  }
}

/** The world's clock is set back for it, and ends where it was. */
export async function teamWithHistory(world: World) {
  world.clock.advance(-(PACE.length + 1) * DAY);
  const team = await newTeam(world);
  const store = storeOf(await Agent.finished(team.lead, 'Set the shop up', place('shop')));
  for (const pace of PACE) {
    world.clock.advance(DAY);
    await workOneDay(team, pace, store);
  }
  world.clock.advance(DAY);
  return team;
}

const todo = (content: string, status: string) => ({ content, status });

async function startRefunds(backend: Member) {
  const agent = await Agent.start(backend, { claim: false, ...place('payments', 'partial-refunds') });
  const todos = [
    todo('Refund single order lines', 'completed'),
    todo('Spread the discount over the refunded lines', 'in_progress'),
    todo('Show partial refunds on the receipt', 'pending'),
  ];
  await agent.send(
    say('Support partial refunds of an order'),
    tool('TodoWrite', { todos }),
    tool('Edit', { file_path: '/home/dev/payments/src/refunds.ts' }),
    tool('Edit', { file_path: '/home/dev/payments/src/ledger.ts' }),
    tool('Bash', { command: 'npm test' }, '✖ a refund never exceeds what was paid\n  expected 1699, got 1700', true),
    reply(
      'Single lines can be refunded. With a discount, rounding gives back a cent too much.\n\nShould postage be refunded too?',
    ),
    { type: 'carryover.turn_ended' },
  );
  await agent.close();
  return agent;
}

/** The last six hours. The world's clock is set back for them, and ends where it was. */
export async function workToday(world: World, { lead, backend, frontend }: Team) {
  const later = (minutes: number) => world.clock.advance(minutes * MINUTE);
  world.clock.advance(-6 * HOUR);
  const refunds = await startRefunds(backend);
  const payments = storeOf(refunds);
  const rounding = await payments.write(
    '/decisions/rounding.md',
    '# Rounding\n\nAmounts are whole cents. A refund rounds down, so that it never exceeds what was paid.\n',
  );
  const baton = await backend.post(`/v1/handoffs/${(await refunds.baton()).id}/pass`, {
    to_user: frontend.about.email,
  });
  later(130);
  const address = await share(
    await Agent.finished(frontend, 'Validate postcodes in the address form', place('shop', 'postcodes', 'gemini-cli')),
  );
  const shop = storeOf(address);
  await shop.write(
    '/conventions/forms.md',
    '# Forms\n\nValidate when a field loses the focus, and never while typing.\n',
  );
  await lead.post('/v1/handoffs', {
    summary: 'Move the product images to the new CDN',
    project_id: address.attachment.project.id,
  });
  later(100);
  const deploy = await storeOf(address, lead).write(
    '/runbooks/deploy.md',
    '# Deploying\n\nTag, then promote staging.\n',
  );
  await storeOf(address, lead).write(deploy.path, '# Deploying\n\nRun the migrations, tag, then promote staging.\n');
  await storeOf(address, backend).tryUpdate(deploy, {
    content: '# Deploying\n\nTag, drain the refund queue, then promote.\n',
  });
  await lead.post('/v1/handoffs', {
    summary: 'Review the new checkout copy before Thursday',
    to_user: frontend.about.email,
    project_id: address.attachment.project.id,
  });
  later(95);
  await payments.write(
    '/gotchas/webhooks.md',
    '# Webhooks\n\nThe provider sends a refund webhook twice when we answer slowly. Key on its event id.\n',
  );
  await share(await Agent.finished(lead, 'Plan the migration to the new tax service', place('payments', 'tax')));
  later(31);
  const webhooks = await share(
    await Agent.working(backend, 'Make the refund webhook idempotent', place('payments', 'webhooks', 'codex')),
  );
  await shop.write('/conventions/testing.md', '# Testing\n\nBrowser tests use the seeded catalogue.\n');
  later(3);
  await Agent.working(frontend, 'Add discount codes to the checkout', place('shop', 'discount-codes'));
  const secret = await Agent.working(backend, 'Draft my notes on the refund outage', place('payments', 'notes'));
  later(1);
  return { refunds, baton, rounding, webhooks, secret };
}
export type Today = Awaited<ReturnType<typeof workToday>>;
