// One day of a team's work, recorded through the API.
import { readFileSync } from 'node:fs';
import { ApiClient } from '#libs/client';

export const MEMBERS = 10;
export const SESSIONS = 100;
const TURNS = 10;
const MEMORIES = 40;
const TIERS = ['working', 'procedural', 'semantic', 'episodic'];

const { documents, questions } = JSON.parse(
  readFileSync(new URL('../search/coding-set.json', import.meta.url), 'utf8'),
);
export const QUESTIONS = questions.map(({ text }) => text);
const LINES = documents.flatMap(({ content }) => content.split('\n')).filter((line) => line.length > 30);

let seed = 1;
const draw = (count) => (seed = (seed * 48_271) % 2_147_483_647) % count;

function prose(length) {
  let text = '';
  while (text.length < length) text += `${LINES[draw(LINES.length)]}\n`;
  return text.slice(0, length).toWellFormed();
}

const file = () => `src/part-${draw(10)}/file-${draw(20)}.ts`;

export const checkout = (branch) => ({
  cwd: '/src/shop',
  git: { remote: 'git@git.example:acme/shop.git', root: '/src/shop', branch, commit: 'a1b2c3d4e5f6' },
});

/** Service accounts, which need no identity provider. */
export async function addMembers(signIn, count) {
  const admin = new ApiClient(signIn);
  const members = [];
  for (let number = 0; number < count; number++) {
    const { id } = await admin.post('/v1/service_accounts', { name: `member-${number}` });
    const { key } = await admin.post('/v1/keys', { service_account: id });
    members.push({ id, key });
  }
  return members;
}

function turnOf(turn) {
  const calls = [
    ['Read', { file_path: `/src/shop/${file()}` }, prose(1200)],
    ['Edit', { file_path: `/src/shop/${file()}`, old_string: prose(80), new_string: prose(120) }, 'Done.'],
    ['Bash', { command: `npm test -- ${file()}` }, prose(400)],
  ];
  return [
    { type: 'carryover.turn_started' },
    { type: 'user.message', content: prose(150) },
    ...calls.flatMap(([name, input, content]) => [
      { type: 'agent.tool_use', key: `${turn}/${name}`, name, input },
      { type: 'agent.tool_result', tool_use_id: `${turn}/${name}`, content },
    ]),
    { type: 'agent.message', content: prose(500) },
    { type: 'carryover.turn_ended' },
  ].map((event, place) => ({ key: `${turn}/${place}`, ...event }));
}

function memoryOf(number) {
  const anchor = number % 5 === 0 ? `files: [${file()}]\n` : '';
  const content = `---\ntier: ${TIERS[number % TIERS.length]}\n${anchor}---\n${prose(500)}`;
  return { op: 'put', path: `/notes/${number}.md`, content };
}

/** Everyone works in one project, on three branches. Each session is briefed, and takes the baton that waits for it. */
export async function recordSample(signIn) {
  const members = await addMembers(signIn, MEMBERS);
  const clients = members.map(({ key }) => new ApiClient({ url: signIn.url, key }));
  let project;
  for (let number = 0; number < SESSIONS; number++) {
    const api = clients[number % MEMBERS];
    const place = checkout(['main', 'feature', 'fix'][draw(3)]);
    const attached = await api.post('/v1/sessions/attach', {
      harness: 'claude-code',
      external_id: `${number}`,
      ...place,
    });
    const { id } = attached.session;
    ({ project } = attached);
    if (number === 0) {
      const writes = Array.from({ length: MEMORIES }, (_, memory) => memoryOf(memory));
      await api.post(`/v1/memory_stores/${project.memory_store_id}/batch`, { writes });
    }
    await api.post(`/v1/sessions/${id}/events`, {
      events: Array.from({ length: TURNS }, (_, turn) => turnOf(turn)).flat(),
    });
    if (number % 20 === 7) await api.post('/v1/handoffs', { summary: prose(400), from_session_id: id });
    await api.post(`/v1/sessions/${id}/close`, {});
  }
  return { asker: members[0], project };
}
