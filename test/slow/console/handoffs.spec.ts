import { beforeAll, expect, it } from '@jest/globals';
import { Agent } from '../../support/agent.js';
import { describeConsole, newTeam, type Tab, type Team } from '../../support/console.js';
import { place, workToday, type Today } from '../../support/web-shop.js';
import { useWorld } from '../../support/world.js';

const world = useWorld({ worker: false });

const select = (tab: Tab, field: string, label: string) =>
  tab.page.getByLabel(field, { exact: true }).selectOption({ label });
const idOn = (tab: Tab) => tab.page.url().split('/').at(-1);

describeConsole(world, 'handoffs in the console', (browsers) => {
  let team: Team;
  let today: Today;
  beforeAll(async () => {
    team = await newTeam(world);
    today = await workToday(world, team);
  });

  it("go from one member's session to another's, and show the chain", async () => {
    const { backend, frontend } = team;
    const sender = await browsers.as(backend, `handoffs/new?session=${today.refunds.id}`);
    await select(sender, 'To', frontend.about.email);
    await sender.fill('Open questions', 'Is postage refunded?\n\n  And gift wrap?  ');
    await sender.page.reload();
    await sender.sees('The draft is kept');
    await sender.inspect('handoffs-compose');
    await sender.press('Send handoff');
    await sender.sees(`waits for ${frontend.about.email}`);
    const id = idOn(sender);

    const receiver = await browsers.as(frontend, 'handoffs?box=inbox&state=open');
    await receiver.page.locator(`a[href$="${id}"]`).click();
    await receiver.sees(`carryover handoff accept ${id}`);
    await receiver.sees('A private session');
    await receiver.inspect('handoffs-one');
    const agent = await Agent.start(frontend, place('payments', 'partial-refunds', 'codex'));
    await agent.turn('Finish the partial refunds');

    expect(agent.attachment.handoff).toMatchObject({
      id,
      title: 'Support partial refunds of an order',
      from_session_id: today.refunds.id,
      open_questions: ['Is postage refunded?', 'And gift wrap?'],
      files_touched: ['src/refunds.ts', 'src/ledger.ts'],
    });
    await receiver.sees('Finish the partial refunds');
    await receiver.inspect('handoffs-chain');
    await sender.sees('A private session');
    expect(await sender.page.content()).not.toContain('Finish the partial refunds');
  }, 120_000);

  it('are filtered, passed on, declined and cancelled', async () => {
    const { lead, backend, frontend } = team;
    const title = 'Review the new checkout copy before Thursday';
    const tab = await browsers.as(frontend, 'handoffs');
    await tab.inspect('handoffs-list');
    await tab.press('Sent', 'radio');
    await tab.missing(title);
    await tab.press('Inbox', 'radio');
    await select(tab, 'Project', today.refunds.attachment.project.name);
    await tab.sees(today.baton.title);
    await tab.missing(title);
    await select(tab, 'Project', 'Any project');

    await tab.press(title, 'link');
    await tab.press('Pass on');
    const path = `/v1/handoffs/${idOn(tab)}`;
    await select(tab, 'To', backend.about.email);
    await tab.inspect('handoffs-pass');
    await tab.press('Pass on');
    await tab.page.waitForURL('**/handoffs');

    const other = await browsers.as(backend, 'handoffs');
    await other.choose(title, 'Decline');
    await other.fill('Reason', 'I am on call this week');
    await other.press('Decline');
    await other.missing(title);
    expect(await lead.get(path)).toMatchObject({ to_user: lead.about.id, decline_reason: 'I am on call this week' });

    const author = await browsers.as(lead, path.replace('/v1/', ''));
    await author.sees('I am on call this week');
    await author.press('Cancel handoff');
    await author.sees('It cannot be opened again');
    await author.press('Withdraw it');
    await author.sees('The handoff is cancelled');
    expect((await lead.get(path)).state).toBe('cancelled');
  }, 120_000);

  it('keep a draft that is refused, and show what was written as text', async () => {
    const tab = await browsers.as(team.lead, 'handoffs/new');
    await select(tab, 'To', 'Anyone in the workspace');
    await tab.fill('Summary', 'Fix <img src=x> in ![the banner](https://images.example/a.png)');
    await tab.fill('Next steps', 'a step\n'.repeat(51));
    await tab.press('Send handoff');
    await tab.sees(/next_steps.*50/);
    await tab.fill('Next steps', 'Escape it');
    await tab.press('Send handoff');

    await tab.sees('the banner (not loaded)');
    expect(await team.support.get(`/v1/handoffs/${idOn(tab)}`)).toMatchObject({
      to_user: null,
      next_steps: ['Escape it'],
    });
    await tab.open('handoffs/new');
    expect(await tab.page.getByLabel('Summary').inputValue()).toBe('');
  });

  it("send a draft to its project, even while the projects' names are missing", async () => {
    const tab = await browsers.as(team.lead, 'handoffs/new');
    const [project] = await team.lead.list('/v1/projects');
    await select(tab, 'To', 'Anyone in the workspace');
    await select(tab, 'Project', project.name);
    await tab.fill('Summary', 'Renew the certificate');
    await tab.page.route(/\/v1\/projects\?/, () => undefined);
    await tab.page.reload();
    await tab.page.getByRole('button', { name: 'Send handoff' }).click();
    await tab.page.waitForURL(/hndf_/);

    expect(await team.lead.get(`/v1/handoffs/${idOn(tab)}`)).toMatchObject({ project_id: project.id });
  });
});
