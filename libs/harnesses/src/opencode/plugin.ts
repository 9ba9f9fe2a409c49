/**
 * opencode keeps no transcript that a hook could read, so the plugin gathers the parts of messages as they change and
 * hands them to the next hook. The briefing joins the system prompt, where no compaction takes it away.
 */
export const PLUGIN = String.raw`
export const Carryover = async ({ client }) => {
  const known = new Map();
  const messages = new Map();
  const parts = new Map();
  const running = new Map();
  let told = Promise.resolve();

  const ask = async (what, id) => (await client.session[what]({ path: { id } })).data;

  /** A subagent has a session of its own, under the one that the person sees. */
  async function topOf(id) {
    if (!known.has(id)) known.set(id, await ask('get', id));
    const session = known.get(id);
    return session.parentID ? topOf(session.parentID) : session;
  }

  /** A fork does not name its parent, but its copies keep the times of their originals. */
  async function parentOf({ id, title, time }) {
    const [, stem] = /^(.+) \(fork #\d+\)$/.exec(title) ?? [];
    const timesIn = async (id) => (await ask('messages', id)).map(({ info }) => info.time.created);
    const last = stem && (await timesIn(id)).findLast((created) => created < time.created);
    for (const other of last ? (await client.session.list()).data : [])
      if (other.title.startsWith(stem) && other.time.created <= last && (await timesIn(other.id)).includes(last)) return other.id;
  }

  async function tell(moment, id) {
    const state = running.get(id);
    const changed = [];
    for (const part of moment === 'start' ? [] : [...parts.values()]) {
      if ((await topOf(part.sessionID)).id !== id) continue;
      changed.push({ info: messages.get(part.messageID), parts: [parts.get(part.id)] });
      parts.delete(part.id);
    }
    if (moment === 'progress' && changed.length === 0) return;
    if (moment === 'end') running.delete(id);
    const reply = await send({ moment, info: known.get(id), parent: state.parent, messages: changed });
    state.briefing = reply.briefing ?? state.briefing;
    if (reply.notice) client.tui.showToast({ body: { message: reply.notice, variant: 'warning' } }).catch(() => {});
  }

  /** One at a time, and whatever goes wrong stays here. */
  const inTurn = (step) => (told = told.then(step).catch(() => {}));

  async function prompt(id) {
    const session = await topOf(id);
    if (session.id !== id) return;
    if (!running.has(id)) {
      // Nothing says that the person has left a session, but for their turning to another.
      for (const [other, { idle }] of running) if (idle) await tell('end', other);
      running.set(id, { parent: await parentOf(session).catch(() => undefined) });
      await tell('start', id);
    }
    running.get(id).idle = false;
    await tell('prompt', id);
  }

  return {
    'chat.message': ({ sessionID }) => inTurn(() => prompt(sessionID)),
    'experimental.chat.system.transform': async ({ sessionID }, { system }) => {
      const briefing = running.get(sessionID)?.briefing;
      if (briefing && !system[0]?.startsWith('You are a title generator')) system.push(briefing);
      inTurn(async () => tell('progress', (await topOf(sessionID)).id));
    },
    event: async ({ event: { type, properties: { info, part, sessionID } = {} } }) => {
      if (type === 'message.updated') messages.set(info.id, info);
      if (type === 'message.part.updated') parts.set(part.id, part);
      if (!running.has(sessionID)) return;
      if (type === 'session.compacted') inTurn(() => tell('compacted', sessionID));
      if (type !== 'session.idle') return;
      running.get(sessionID).idle = true;
      inTurn(() => tell('turn_end', sessionID));
    },
    dispose: () => inTurn(async () => { for (const id of running.keys()) await tell('end', id); }),
  };
};
`;
