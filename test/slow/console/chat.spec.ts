// A hosted session, from the browser.
import { afterAll, expect, it } from '@jest/globals';
import { Agent } from '../../support/agent.js';
import { describeConsole, newTeam } from '../../support/console.js';
import { catalogOf, HandRunner, Hosted } from '../../support/hosted.js';
import { startScriptedModel, type Script, type ScriptedModel } from '../../support/scripted-model.js';
import { publish } from '../../support/team.js';
import { until } from '../../support/until.js';
import { useWorld } from '../../support/world.js';

const world = useWorld();
const models: ScriptedModel[] = [];
afterAll(() => models.forEach((model) => model.close()));

async function teamWith(script: Script) {
  const [team, model] = await Promise.all([newTeam(world), startScriptedModel(script)]);
  models.push(model);
  await publish(team.lead, catalogOf(model));
  return team;
}

describeConsole(world, 'a hosted session in the console', (browsers) => {
  it('is started, approved, denied, answered, interrupted, closed and resumed', async () => {
    const edit = { file_path: 'src/cart/total.ts', old_string: 'Math.ceil(total)', new_string: 'Math.round(total)' };
    const { backend } = await teamWith([
      {
        think: 'The tests will say.',
        say: 'I will run the tests first.',
        use: 'bash',
        input: { command: 'npm test -- cart' },
      },
      { say: 'The total is rounded up.', use: 'edit', input: edit },
      {
        use: 'ask_user',
        input: { question: 'How should half a cent be rounded?', options: ['Half up', 'Half to even'] },
      },
      { say: ['Half to even is what **banks** do, so ', new Promise(() => {})] },
      { say: 'Picking up where we stopped.' },
    ]);
    const { project } = (await Agent.start(backend, { claim: false })).attachment;
    const tab = await browsers.as(backend, 'sessions/new');
    const { page } = tab;
    await tab.sees('No runner is online.');
    await tab.fill('First message', 'Fix the rounding of discounts in the cart');
    await page.getByLabel('Approval').selectOption('always-ask');
    await page.getByLabel('Project', { exact: true }).selectOption(project.id);
    await tab.fill('Folder', '/home/dev/shop');
    await tab.sees('carryover runner --allow /home/dev/shop');
    await tab.inspect('sessions-new');
    await page.getByLabel('First message').press('Enter');

    const approval = page.getByRole('region', { name: 'Approval' });
    await approval.getByText('npm test -- cart').waitFor();
    const session = new Hosted(backend, page.url().split('/').at(-1)!);
    expect(await session.get()).toMatchObject({ project_id: project.id, approval_mode: 'always-ask' });
    await tab.press('Allow');
    await tab.sees('The call waits until you start one');
    expect(await session.event('user.tool_confirmation')).toMatchObject({ result: 'allow' });
    const runner = await HandRunner.take(backend);
    await runner.result(await session.event('agent.tool_use'), '1 failed');

    await approval.locator('[data-kind=added]', { hasText: 'Math.round(total)' }).waitFor();
    await tab.inspect('sessions-approval');
    await tab.fill('Why not', 'Ask me how to round.');
    await tab.press('Deny');
    expect(await session.event('user.tool_confirmation', 2)).toMatchObject({
      result: 'deny',
      deny_message: 'Ask me how to round.',
    });

    await page.getByRole('region', { name: 'Question' }).waitFor();
    await tab.inspect('sessions-question');
    await tab.press('Half to even');
    expect(await session.event('user.custom_tool_result')).toMatchObject({ content: [{ text: 'Half to even' }] });

    await page.locator('strong', { hasText: 'banks' }).waitFor();
    await tab.press('Interrupt');
    await tab.sees('Interrupted');
    await tab.missing('banks');
    expect(await session.idle()).toMatchObject({ cut_short: 'interrupted' });

    await tab.fill('Message', 'Go on');
    await tab.choose('Fix the rounding of discounts in the cart', 'Close');
    await tab.press('Close the session');
    await tab.sees('This session is closed');
    await page.reload();
    await tab.press('Resume');
    await tab.missing('This session is closed');
    await page.getByLabel('Approval').selectOption('read-only');
    await until('the mode has changed', async () => (await session.get()).approval_mode === 'read-only');
    await page.getByLabel('Message', { exact: true }).press('Enter');
    await tab.sees('Picking up where we stopped.');
    expect(await session.event('user.message', 2)).toMatchObject({ content: [{ text: 'Go on' }] });
    expect(await page.getByLabel('Message', { exact: true }).inputValue()).toBe('');
    await tab.inspect('sessions-chat');
  }, 120_000);

  it('shows all of a call that it asks about, and stores a message once if its answer was lost', async () => {
    const command = `${'true\n'.repeat(40)}echo \u202eend`;
    const { backend } = await teamWith([{ use: 'bash', input: { command } }, { say: 'Noted.' }]);
    const session = await Hosted.create(backend, { approval_mode: 'always-ask' });
    const tab = await browsers.as(backend, `sessions/${session.id}`);
    await tab.page.route(
      /\/events$/,
      (route) =>
        route.fetch({ headers: { ...route.request().headers(), origin: world.url } }).then(() => route.abort()),
      { times: 1 },
    );
    await tab.fill('Message', 'Check the shell');
    await tab.press('Send');
    await tab.sees('The server cannot be reached');
    await tab.page.getByRole('region', { name: 'Approval' }).getByText('echo \\u{202e}end').waitFor();

    await tab.sees('Scroll to read all of it');

    await Promise.all([tab.page.waitForResponse(/\/events$/), tab.press('Send')]);
    expect(await session.events('types[]=user.message')).toHaveLength(1);
  });

  it('is forked from a harness’s session, and keeps the end of a growing reply in view', async () => {
    let goOn!: () => void;
    const rest = new Promise<void>((resolve) => (goOn = resolve));
    const steps = (from: number) => Array.from({ length: 25 }, (_, n) => `Step ${from + n} is done.\n\n`).join('');
    const { backend } = await teamWith([{ say: [steps(1), rest, steps(26), new Promise(() => {})] }]);
    const agent = await Agent.finished(backend, 'Plan the migration');
    const tab = await browsers.as(backend, 'sessions');
    await tab.choose('Plan the migration', 'Fork as a hosted session');
    await tab.press('Fork');
    await tab.fill('Message', 'Carry it out');
    await tab.press('Send');
    await tab.sees('Step 25 is done.');
    goOn();

    const last = tab.page.getByText('Step 50 is done.');
    const bottomOf = async (part: typeof last) => part.boundingBox().then((box) => box!.y + box!.height);
    const transcript = tab.page.getByRole('region', { name: 'Transcript' });
    await until('the end is in view', async () => (await bottomOf(last)) <= (await bottomOf(transcript)));
    const fork = new Hosted(backend, tab.page.url().split('/').at(-1)!);
    expect((await fork.get()).forked_from.session_id).toBe(agent.id);
    await fork.post('close');
  });

  it('says so if the workspace has no model', async () => {
    const tab = await browsers.as((await newTeam(world)).backend, 'sessions/new');
    await tab.sees('This workspace has no model');
    await tab.sees('An admin can add it');
  });
});
