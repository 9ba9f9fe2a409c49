// Judges a soak's history. An operation has `began` and `ended` on one counter, and an outcome: `ok` if it was
// acknowledged, `refused` if it was turned down, and `unknown` if its answer was lost or was a 503.

const isOk = ({ outcome }) => outcome === 'ok';
const ofKind = ({ operations }, kind) => operations.filter((operation) => operation.kind === kind);
const linesOf = (text) => text.split('\n').filter(Boolean);

function countsOf(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

/** Every append adds a line of its own, so the last text shows which took effect, and in what order. */
function* checkMemories(history) {
  for (const [id, { content, versions }] of Object.entries(history.memories)) {
    const [appends, reads] = ['append', 'read'].map((kind) => ofKind(history, kind).filter((op) => op.memory === id));
    const lines = linesOf(content);
    const counts = countsOf(lines);
    const sent = new Set(appends.map(({ token }) => token));
    for (const [token, count] of counts) {
      if (count > 1) yield `write doubled: ${token}`;
      if (!sent.has(token)) yield `write invented: ${token}`;
    }
    for (const { token, outcome } of appends) {
      if (outcome === 'ok' && !counts.has(token)) yield `write lost: ${token}`;
      if (outcome === 'refused' && counts.has(token)) yield `refused write kept: ${token}`;
    }
    if (versions !== lines.length + 1) yield `versions miscounted: ${id} has ${versions} for ${lines.length} writes`;

    const places = new Map(lines.map((token, index) => [token, index]));
    const acknowledged = appends.filter(isOk);
    for (const read of reads.filter(isOk)) {
      if (!content.startsWith(read.content)) yield `read undone: ${id} at ${read.began}`;
      const { length } = linesOf(read.content);
      const missed = acknowledged.find(({ token, ended }) => ended < read.began && places.get(token) >= length);
      if (missed) yield `read stale: ${missed.token} at ${read.began}`;
    }
  }
}

function* checkLogs(history) {
  for (const [id, log] of Object.entries(history.logs)) {
    const gap = log.findIndex(({ seq }, index) => seq !== index + 1);
    if (gap >= 0) yield `log misnumbered: ${id} at ${gap + 1}`;
    const counts = countsOf(log.map(({ text }) => text));
    const seqs = new Map(log.map(({ text, seq }) => [text, seq]));

    for (const batch of ofKind(history, 'batch').filter(({ session }) => session === id)) {
      const { tokens } = batch;
      const stored = tokens.filter((token) => counts.has(token));
      for (const token of stored) if (counts.get(token) > 1) yield `event doubled: ${token}`;
      const isWhole = tokens.every((token, index) => seqs.get(token) === seqs.get(tokens[0]) + index);
      if (stored.length > 0 && !isWhole) yield `batch torn: ${tokens[0]}`;
      if (!isOk(batch)) continue;
      for (const [index, token] of tokens.entries()) {
        if (!counts.has(token)) yield `event lost: ${token}`;
        else if (seqs.get(token) !== batch.seqs[index]) yield `event moved: ${token}`;
      }
    }
  }
}

/** A session's log says which handoffs it took. None is given back in a soak, so one holder is all there may ever be. */
function* checkHandoffs(history) {
  const received = Object.entries(history.logs).flatMap(([session, log]) =>
    log.filter(({ type }) => type === 'carryover.handoff_received').map(({ handoff }) => ({ session, handoff })),
  );
  const claims = ofKind(history, 'claim').filter(isOk);
  for (const { handoff } of ofKind(history, 'leave').filter(isOk)) {
    const holder = history.holders[handoff];
    const answers = claims.filter((claim) => claim.handoff === handoff);
    const winners = new Set(answers.filter(({ claimed }) => claimed).map(({ session }) => session));
    const receivers = received.filter((entry) => entry.handoff === handoff).map(({ session }) => session);
    if (holder === undefined) yield `handoff lost: ${handoff}`;
    else if (winners.size > 1 || receivers.length > 1) yield `handoff held twice: ${handoff}`;
    else if ([...winners].some((winner) => winner !== holder)) yield `claim lost: ${handoff}`;
    else if ((receivers[0] ?? null) !== holder) yield `claim not logged: ${handoff}`;
    else if (answers.length > 0 && holder === null) yield `claim refused with no holder: ${handoff}`;
  }
}

function* checkStreams({ streams, logs }) {
  for (const { session, events } of streams) {
    const log = logs[session];
    const longer = events.length > log.length ? events : log;
    const at = longer.findIndex((_, index) => JSON.stringify(events[index]) !== JSON.stringify(log[index]));
    if (at >= 0) yield `stream differs from its log: ${session} at ${at + 1}`;
  }
}

/** The model saves each prompt with a tool and then answers it. A call whose worker was lost may or may not have run. */
function* checkTurns(history) {
  for (const [id, saved] of Object.entries(history.saved)) {
    const log = history.logs[id];
    const [texts, notes] = [countsOf(log.map(({ text }) => text)), countsOf(linesOf(saved))];
    const prompts = ofKind(history, 'batch').filter((batch) => batch.session === id && isOk(batch));
    for (const token of new Set(prompts.flatMap(({ tokens }) => tokens))) {
      const replies = texts.get(`Saved ${token}`) ?? 0;
      if (replies !== 1) yield `turn answered ${replies} times: ${token}`;
      if (notes.get(token) > 1) yield `tool run twice: ${token}`;
    }
    for (const call of log.filter(({ type }) => type === 'agent.mcp_tool_use')) {
      const results = log.filter((event) => event.call === call.id);
      if (results.length !== 1) yield `call answered ${results.length} times: ${call.id}`;
      else if (!results[0].isError && !notes.has(call.input.content.trim())) yield `tool's write lost: ${call.id}`;
    }
    if (log.at(-1)?.type !== 'session.status_idle') yield `turn never ended: ${id}`;
  }
}

function* checkServers({ operations, owed, deaths }) {
  for (const { outcome, kind, answer } of operations) if (outcome === 'wrong') yield `wrong answer: ${kind} ${answer}`;
  for (const { kind, subject_id: subject } of owed) yield `job never ended: ${kind} ${subject}`;
  for (const name of deaths) yield `process ended by itself: ${name}`;
}

/** What the history shows to be wrong, a line for each. */
export function check(history) {
  const checks = [checkMemories, checkLogs, checkHandoffs, checkStreams, checkTurns, checkServers];
  return [...new Set(checks.flatMap((one) => [...one(history)]))];
}
