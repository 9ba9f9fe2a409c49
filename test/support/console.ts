import { mkdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect } from '@jest/globals';
import { chromium, type Browser, type Page } from 'playwright-core';
import { describeWith } from './programs.js';
import { Member, type World } from './world.js';

const AXE = readFileSync(createRequire(import.meta.url).resolve('axe-core/axe.min.js'), 'utf8');
const DESK = { width: 1280, height: 800 };
const PHONE = { width: 390, height: 800 };
const LOOKS = [
  { colorScheme: 'light', viewport: DESK, axe: true },
  { colorScheme: 'light', viewport: PHONE, axe: false },
  { colorScheme: 'dark', viewport: DESK, axe: false },
  { colorScheme: 'dark', viewport: PHONE, axe: true },
] as const;

/** One person's browser. It notes whatever no page may do, and the test fails on that at its end. */
export class Tab {
  readonly faults: string[] = [];

  constructor(
    readonly page: Page,
    readonly url: string,
    otherHosts: string[],
  ) {
    page.on('pageerror', (error) => this.faults.push(`threw ${error.message}`));
    page.on('console', (message) => {
      if (message.text().includes('Content Security Policy')) this.faults.push(message.text());
    });
    page.on('request', (request) => {
      const isAllowed = [url, ...otherHosts].some((host) => request.url().startsWith(host));
      if (!isAllowed) this.faults.push(`asked for ${request.url()}`);
    });
  }

  /** A path that does not start with a slash is in the default workspace. */
  async open(path: string) {
    await this.page.goto(this.url + (path.startsWith('/') ? path : `/w/default/${path}`));
    await this.page.locator('h1').waitFor();
  }

  /** In the dialog, if one is open. */
  press(name: string | RegExp, role: Parameters<Page['getByRole']>[0] = 'button') {
    return this.page.getByRole(role, { name, exact: true }).last().click();
  }

  /** From the menu of a row or a page. */
  async choose(of: string, item: string) {
    await this.press(`Actions for ${of}`);
    await this.press(item, 'menuitem');
  }

  fill(label: string, text: string) {
    return this.page.getByLabel(label, { exact: true }).last().fill(text);
  }

  sees(text: string | RegExp) {
    return this.page.getByText(text).filter({ visible: true }).first().waitFor();
  }

  missing(text: string | RegExp) {
    return this.page.getByText(text).filter({ visible: true }).first().waitFor({ state: 'detached' });
  }

  /** Until nothing is shown as loading. */
  async settled() {
    await this.page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
  }

  /** As when its person returns to the tab, so that a test need not wait for the next poll. */
  async comeBack() {
    await this.page.evaluate(`dispatchEvent(new Event('visibilitychange'))`);
  }

  /**
   * Checks the view in both themes and at two widths: axe finds no serious fault, and nothing sticks out at the side.
   * With SCREENSHOTS set to a folder, the four are saved there as one picture.
   */
  async inspect(name: string) {
    const { page } = this;
    const [found, shots] = [[] as string[], [] as Buffer[]];
    await this.settled();
    await page.evaluate(`window.axe || (() => { ${AXE} })(); document.fonts.ready`);
    for (const { colorScheme, viewport, axe } of LOOKS) {
      await page.setViewportSize(viewport);
      await page.emulateMedia({ colorScheme });
      await page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
      if (process.env.SCREENSHOTS) shots.push(await page.screenshot({ fullPage: true, caret: 'initial' }));
      const faults = [...(axe ? await this.axe() : [])];
      if (await page.evaluate('document.documentElement.scrollWidth > innerWidth'))
        faults.push('wider than the window');
      found.push(...faults.map((fault) => `${name}, ${colorScheme} at ${viewport.width}: ${fault}`));
    }
    await page.setViewportSize(DESK);
    await page.emulateMedia({ colorScheme: 'light' });
    if (process.env.SCREENSHOTS) await this.saveSheet(shots, process.env.SCREENSHOTS, name);
    expect(found).toEqual([]);
  }

  private async axe(): Promise<string[]> {
    const violations: { id; impact; nodes }[] = await this.page.evaluate(
      `axe.run({ resultTypes: ['violations'], preload: false }).then(({ violations }) => violations)`,
    );
    return violations
      .filter(({ impact }) => impact === 'serious' || impact === 'critical')
      .map(({ id, nodes: [{ html, failureSummary }] }) => `${id} in ${html.slice(0, 160)}: ${failureSummary}`);
  }

  private async saveSheet(shots: Buffer[], folder: string, name: string) {
    const sheet = await this.page.context().newPage();
    const images = shots.map((shot) => `<img src="data:image/png;base64,${shot.toString('base64')}">`);
    await sheet.setViewportSize({ width: DESK.width + PHONE.width + 8, height: 100 });
    await sheet.setContent(`<style>
      body { margin: 0; display: grid; grid-template-columns: auto auto; gap: 8px; align-items: start; background: #888 }
      img { max-height: 1100px; object-fit: none; object-position: top; width: ${DESK.width}px }
      img:nth-of-type(even) { width: ${PHONE.width}px }</style>${images.join('')}`);
    mkdirSync(folder, { recursive: true });
    await sheet.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
    await sheet.close();
  }
}

class Browsers {
  browser!: Browser;
  readonly tabs: Tab[] = [];

  constructor(private readonly world: World) {}

  /** Not signed in. */
  async anyone({ url = this.world.url, otherHosts = [] as string[] } = {}) {
    const context = await this.browser.newContext({ viewport: DESK, reducedMotion: 'reduce' });
    context.setDefaultTimeout(30_000);
    const tab = new Tab(await context.newPage(), url, otherHosts);
    this.tabs.push(tab);
    return tab;
  }

  /** Signed in by an operator's link, to the server that the member calls. */
  async as(member: Member, path = '') {
    const tab = await this.anyone({ url: member.url });
    await this.signIn(tab, member);
    await tab.open(path);
    return tab;
  }

  async signIn(tab: Tab, { about, url }: Member) {
    const link = await this.world.admin.createLoginLink({ tenant: about.tenant, user: about.email }, url);
    await tab.page.context().request.get(link.url);
  }
}

export function describeConsole(world: World, title: string, suite: (browsers: Browsers) => void) {
  describeWith('chromium', title, (executablePath) => {
    const browsers = new Browsers(world);
    beforeAll(async () => {
      browsers.browser = await chromium.launch({ executablePath });
    });
    afterEach(async () => {
      const tabs = browsers.tabs.splice(0);
      await Promise.all(tabs.map(({ page }) => page.context().close()));
      expect(tabs.flatMap(({ faults }) => faults)).toEqual([]);
    });
    afterAll(() => browsers.browser?.close());
    suite(browsers);
  });
}

let teams = 0;

/** A new tenant, whose members are named for what they do. `lead` is its admin. */
export async function newTeam(world: World) {
  const { slug: tenant } = await world.admin.createTenant(++teams === 1 ? 'acme' : `acme-${teams}`);
  async function add(name: string, role: string) {
    const key = await world.admin.createKey({ tenant, user: `${name}@acme.example`, role });
    const { member_id: id, email, id: keyId, tenant_id: tenantId, workspace_id: workspaceId } = key;
    return new Member(world.url, key.key, { id, email, keyId, tenant, tenantId, workspaceId });
  }
  return {
    lead: await add('lead', 'admin'),
    backend: await add('backend', 'member'),
    frontend: await add('frontend', 'member'),
    support: await add('support', 'viewer'),
  };
}
export type Team = Awaited<ReturnType<typeof newTeam>>;
