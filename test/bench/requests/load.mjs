import { existsSync, readFileSync } from 'node:fs';
import { Pool } from 'undici';

const MICROSECONDS_PER_TICK = 10_000;

/** User and system time in microseconds. Only Linux tells it: elsewhere it is 0. */
function processorTime(pid) {
  if (!existsSync(`/proc/${pid}/stat`)) return 0;
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MICROSECONDS_PER_TICK;
}

/** A server under test. `name` is what its connections to Postgres call themselves. */
export class Target {
  constructor({ name, pid, url, key }, database) {
    Object.assign(this, { name, pid, database, http: new Pool(url) });
    this.headers = { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) };
  }

  /** Gives the answer's text. Any but a 200 ends the run. */
  async send(path, body) {
    const answer = await this.http.request({ method: body ? 'POST' : 'GET', path, headers: this.headers, body });
    const text = await answer.body.text();
    if (answer.statusCode !== 200) throw new Error(`${this.name} answered ${answer.statusCode} to ${path}: ${text}`);
    return text;
  }

  async warmUp(clients, requests) {
    await Promise.all(
      clients.map(async (sendNext) => {
        for (let sent = 0; sent < requests / clients.length; sent++) await sendNext();
      }),
    );
  }

  /** Each client sends its next request when the last is answered. */
  async round(clients, milliseconds) {
    const before = await this.timesByProcess();
    const started = performance.now();
    let requests = 0;
    await Promise.all(
      clients.map(async (sendNext) => {
        for (; performance.now() - started < milliseconds; requests++) await sendNext();
      }),
    );
    const perSecond = (1000 * requests) / (performance.now() - started);
    const after = await this.timesByProcess();
    const [server, ...backends] = [...after].map(([pid, time]) => time - (before.get(pid) ?? 0));
    return { perSecond, requests, server, postgres: backends.reduce((sum, time) => sum + time, 0) };
  }

  async timesByProcess() {
    const { rows } = await this.database.query('SELECT pid FROM pg_stat_activity WHERE application_name = $1', [
      this.name,
    ]);
    return new Map([this, ...rows].map(({ pid }) => [pid, processorTime(pid)]));
  }
}
