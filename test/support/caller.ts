/** Speaks to the API over HTTP with one key. */
export class Caller {
  constructor(
    readonly url: string,
    readonly key?: string,
  ) {}

  /** Any answer. A string or bytes are sent as they are, and anything else as JSON. */
  async request(method: string, path: string, body?: unknown, headers: Record<string, string> = {}) {
    const response = await fetch(this.url + path, {
      method,
      redirect: 'manual',
      headers: {
        accept: 'application/json',
        'content-type': 'application/json',
        ...(this.key && { authorization: `Bearer ${this.key}` }),
        ...headers,
      },
      body: typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const parsed = response.headers.get('content-type')?.startsWith('application/json;') ? JSON.parse(text) : undefined;
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: parsed,
      code: parsed?.error?.details?.error_code,
      message: parsed?.error?.message,
    };
  }

  get(path: string) {
    return this.succeed('GET', path);
  }

  post(path: string, body?: unknown) {
    return this.succeed('POST', path, body);
  }

  delete(path: string) {
    return this.succeed('DELETE', path);
  }

  /** The items of every page. */
  async list(path: string) {
    const url = new URL(path, this.url);
    let page = await this.get(path);
    const items = [...page.data];
    while (page.next_page) {
      url.searchParams.set('page', page.next_page);
      page = await this.get(url.pathname + url.search);
      items.push(...page.data);
    }
    return items;
  }

  private async succeed(method: string, path: string, body?: unknown) {
    const reply = await this.request(method, path, body);
    if (reply.status !== 200) throw new Error(`${method} ${path} gave ${reply.status} ${reply.code}: ${reply.message}`);
    return reply.body;
  }
}
