// What only a real browser shows: its own cookies, headers and escaping.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { afterAll, beforeAll, expect, it } from '@jest/globals';
import { chromium } from 'playwright-core';
import { Caller } from '../support/caller.js';
import { useWorldWithProvider } from '../support/identity-provider.js';
import { connectMcp, RemoteClient } from '../support/mcp.js';
import { describeWith } from '../support/programs.js';

const { world, provider } = useWorldWithProvider();

describeWith('chromium', 'in Chromium', (executablePath) => {
  let browser;
  /** Another program on the same host, to which the browser's SameSite rule gives our cookie. */
  const neighbour = createServer((request, response) => {
    response.setHeader('content-type', 'text/html');
    response.end(`<form method="post" action="${world.url}/auth/logout"><button>Click</button></form>`);
  });
  const neighbourUrl = () => `http://127.0.0.1:${(neighbour.address() as AddressInfo).port}`;

  beforeAll(async () => {
    // With a second tenant, a person is asked which one they join.
    await world.newMember();
    browser = await chromium.launch({ executablePath });
    await once(neighbour.listen(0, '127.0.0.1'), 'listening');
  });
  afterAll(async () => {
    await browser?.close();
    neighbour.close();
  });

  async function newHireAt(address: string) {
    const person = provider.addPerson();
    const admin = await world.newMember({ role: 'admin' });
    await admin.post('/v1/invitations', { email: person.email });
    const page = await (await browser.newContext()).newPage();
    await page.goto(address);
    await page.fill('[name=login]', person.sub);
    await press(page, 'Go');
    await press(page, admin.about.tenant, 'link');
    return { page, person };
  }

  async function press(page, name: string, role = 'button') {
    const control = page.getByRole(role, { name });
    await control.click();
    await page.waitForLoadState();
  }

  it('a new hire approves a machine, whose name stays text', async () => {
    const anyone = new Caller(world.url);
    const started = await anyone.post('/auth/device/start', { name: '<img src=x>' });
    const { page, person } = await newHireAt(started.verification_uri);

    await page.getByLabel('The code that your terminal shows').fill(started.user_code);
    await press(page, 'Continue');
    expect(await page.innerText('main')).toContain('<img src=x>, at 127.0.0.1, asks to act as you.');
    await press(page, 'Approve');

    const { token } = await anyone.post('/auth/device/token', { device_code: started.device_code });
    expect((await new Caller(world.url, token).get('/v1/me')).member.email).toBe(person.email);
  });

  it('a person connects an MCP client that listens on their machine', async () => {
    const remote = new RemoteClient(world.url, `${neighbourUrl()}/callback`);
    const transport = remote.transport();
    await connectMcp(transport).catch(() => undefined);
    const { page } = await newHireAt(remote.authorizationUrl);

    await press(page, 'Approve');
    await transport.finishAuth(new URL(page.url()).searchParams.get('code')!);

    expect((await (await connectMcp(remote.transport())).attempt('list_projects')).failed).toBe(false);
  });

  it("no script reads the cookie, and another program's form is refused", async () => {
    const { page } = await newHireAt(`${world.url}/auth/login`);
    expect(await page.evaluate('document.cookie')).not.toContain('carryover');

    await page.goto(neighbourUrl());
    await press(page, 'Click');
    expect(await page.innerText('body')).toContain('cross_site_request');
  });
});
