/**
 * opencode keeps no transcript that a hook could read, so the plugin gathers messages as they change and hands them to the
 * next hook. The briefing joins the system prompt, where no compaction takes it away.
 */
export const PLUGIN = String.raw`
const SERVER = ['/bin/sh', '-c', 'exec env ' + COMMAND.replace(/hook opencode \|\| true$/, 'mcp')];

export const Carryover = async ({ client }) => {
  const sessions = new Map();
  const messages = new Map();
  /** By the id of their message, the parts that have changed since the last hook. */
  const unsent = new Map();
  const running = new Map();
  let told = Promise.resolve();

  const ask = async (what, id) => (await client.session[what]({ path: { id } })).data;

  /** One at a time, and whatever goes wrong stays here. */
  const inTurn = (step) => (told = told.then(step).catch(() => {}));

  function partsOf(messageID, sessionID) {
    if (!unsent.has(messageID)) unsent.set(messageID, { sessionID, parts: new Map() });
    return unsent.get(messageID).parts;
  }

  /** A subagent has a session of its own, under the one that the person sees. */
  async function topOf(id) {
    if (!sessions.has(id)) sessions.set(id, await ask('get', id));
    const parent = sessions.get(id)?.parentID;
    return parent ? topOf(parent) : id;
  }

  /** A fork does not name its parent, but its copies keep the times of their originals. */
  async function parentOf({ id, time }) {
    const timesIn = async (id) => (await ask('messages', id)).map(({ info }) => info.time);
    const last = (await timesIn(id)).findLast(({ created }) => created < time.created);
    for (const other of last ? (await client.session.list()).data : []) {
      if (other.time.created > last.created) continue;
      if ((await timesIn(other.id)).some(({ created }) => created === last.created))
        return { id: other.id, lastCopyAt: last.completed ?? last.created };
    }
  }

  async function tell(moment, id) {
    const state = running.get(id);
    if (!state) return;
    const changed = [];
    for (const [messageID, { sessionID, parts }] of moment === 'start' ? [] : [...unsent]) {
      if ((await topOf(sessionID)) !== id || !messages.has(messageID)) continue;
      changed.push({ info: messages.get(messageID), parts: [...parts.values()] });
      unsent.delete(messageID);
    }
    if (moment === 'progress' && changed.length === 0) return;
    if (moment === 'end') running.delete(id);
    const reply = await send({ moment, info: sessions.get(id), parent: state.parent, messages: changed });
    state.briefing = reply.briefing ?? state.briefing;
    if (reply.notice) client.tui.showToast({ body: { message: reply.notice, variant: 'warning' } }).catch(() => {});
  }

  async function prompt(id) {
    if ((await topOf(id)) !== id) return;
    if (!running.has(id)) {
      // Nothing says that the person has left a session, but for their turning to another.
      for (const [other, { idle }] of running) if (idle) await tell('end', other);
      running.set(id, { parent: await parentOf(sessions.get(id)).catch(() => undefined) });
      await tell('start', id);
    }
    running.get(id).idle = false;
    await tell('prompt', id);
  }

  async function rest(id) {
    if (running.get(id)?.idle !== false) return;
    running.get(id).idle = true;
    await tell('turn_end', id);
  }

  return {
    config: async (config) => void ((config.mcp ??= {}).carryover ??= { type: 'local', command: SERVER }),
    'chat.message': ({ sessionID }) => inTurn(() => prompt(sessionID)),
    'experimental.chat.system.transform': async ({ sessionID }, { system }) => {
      const briefing = running.get(sessionID)?.briefing;
      if (briefing && !system[0]?.startsWith('You are a title generator')) system.push(briefing);
      if (sessionID) inTurn(async () => tell('progress', await topOf(sessionID)));
    },
    event: async ({ event: { type, properties: { info, part, sessionID } = {} } }) => {
      // A prompt's summary is the diff of its whole turn.
      if (type === 'message.updated') messages.set(info.id, { ...info, summary: info.summary === true });
      if (type === 'message.updated' && info.error) partsOf(info.id, info.sessionID);
      if (type === 'message.part.updated') partsOf(part.messageID, part.sessionID).set(part.id, part);
      if (type === 'session.idle') inTurn(() => rest(sessionID));
    },
    dispose: () => inTurn(async () => { for (const id of running.keys()) await tell('end', id); }),
  };
};
`;
