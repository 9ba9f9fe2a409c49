import { Caller } from './caller.js';
import type { Member, World } from './world.js';

export interface Page {
  status: number;
  url: string;
  markup: string;
  /** The same, with its escapes undone. */
  text: string;
  headers: Headers;
}

const unescape = (text: string) => text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code));

/** Does with pages what a browser does, in a fraction of the time: it keeps cookies, follows redirects and sends forms. */
export class Visitor {
  readonly cookies = new Map<string, string>();
  /** Every `Set-Cookie` that it was sent. */
  readonly received: string[] = [];
  /** A redirect to such an address is not followed, and becomes the page's `url`. */
  stopAt?: RegExp;

  constructor(readonly siteUrl: string) {}

  /** Signed in as that member, by an operator's link. */
  static async as(world: World, { about }: Member) {
    const visitor = new Visitor(world.url);
    await visitor.open((await world.admin.createLoginLink({ tenant: about.tenant, user: about.email }, world.url)).url);
    return visitor;
  }

  async open(address: string, init: { method?: string; body?: URLSearchParams; headers?: object } = {}): Promise<Page> {
    const url = new URL(address, this.siteUrl).href;
    const response = await fetch(url, {
      ...init,
      redirect: 'manual',
      headers: { cookie: this.cookie, ...init.headers },
    });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line)!;
      this.received.push(line);
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
    const markup = await response.text();
    const page = { status: response.status, url, markup, text: unescape(markup), headers: response.headers };
    const next = response.headers.get('location');
    if (!next) return page;
    const target = new URL(next, url).href;
    return this.stopAt?.test(target) ? { ...page, url: target } : this.open(target);
  }

  /** Sends the page's form, with its hidden fields and these. */
  submit(page: Page, fields: Record<string, string> = {}) {
    const action = /<form[^>]* action="([^"]+)"/.exec(page.text)?.[1];
    if (!action) throw new Error(`No form at ${page.url}: ${page.text.split('<main>').at(-1)}`);
    const hidden = [...page.markup.matchAll(/type="hidden" name="(\w+)" value="([^"]*)"/g)].map((match) =>
      match.slice(1).map(unescape),
    );
    const body = new URLSearchParams({ ...Object.fromEntries(hidden), ...fields });
    return this.open(new URL(action, page.url).href, {
      method: 'POST',
      body,
      headers: { origin: new URL(page.url).origin },
    });
  }

  /** Opens a page and, if the provider asks who is there, says so. */
  async signIn(person: { sub: string }, address = '/auth/login') {
    const first = await this.open(address);
    return this.join(first.url.includes('/interaction/') ? await this.submit(first, { login: person.sub }) : first);
  }

  /** Takes the tenant that a page offers, if it offers just one. */
  async join(page: Page) {
    const offers = [...page.text.matchAll(/<li><a href="([^"]+)"/g)];
    return offers.length === 1 ? this.open(offers[0][1]) : page;
  }

  /** Calls the API as a script on one of the server's own pages would. */
  request(method: string, path: string, body?: unknown, headers: Record<string, string> = { origin: this.siteUrl }) {
    return new Caller(this.siteUrl).request(method, path, body, { cookie: this.cookie, ...headers });
  }

  async me() {
    const { status, body } = await this.request('GET', '/v1/me');
    return status === 200 ? body : undefined;
  }

  /** Approves a machine, and gives a caller with its token. */
  async signInMachine(name = 'laptop') {
    const anyone = new Caller(this.siteUrl);
    const { verification_uri_complete: address, device_code } = await anyone.post('/auth/device/start', { name });
    await this.submit(await this.open(address), { decision: 'approve' });
    return new Caller(this.siteUrl, (await anyone.post('/auth/device/token', { device_code })).token);
  }

  private get cookie() {
    return [...this.cookies].map((pair) => pair.join('=')).join('; ');
  }
}
