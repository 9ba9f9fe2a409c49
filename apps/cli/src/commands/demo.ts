import type { Command } from 'commander';
import { ApiClient, messageOf } from '#libs/client';
import { route, type Handoff, type Me, type Page, type Session } from '#libs/contract';
import type { Actor } from '../demo/actor.js';
import { Stage } from '../demo/stage.js';
import { GOAL, type Narrate, playFirstSession, REMOTE, SECOND_PROMPT, setUpShop } from '../demo/story.js';
import { examples } from '../help.js';
import { type JsonOption, print, printJson, warn } from '../output.js';
import { addWorkspaceOption } from '../workspaces.js';

const WIDTH = 100;

interface DemoOptions extends JsonOption {
  keep?: boolean;
}

interface Delivery {
  from_session_id: string;
  to_session_id: string;
  handoff: Handoff;
  briefing: string;
}

function wrap(text: string, first: string, rest: string): string {
  const line = new RegExp(String.raw`(.{1,${WIDTH - first.length}})(?: |$)`, 'g');
  const lines = text.split('\n').flatMap((paragraph) => paragraph.replace(line, '$1\n').trimEnd().split('\n'));
  return lines.map((part, index) => ((index === 0 ? first : rest) + part).trimEnd()).join('\n');
}

async function findSession(api: ApiClient, actor: Actor): Promise<Session | undefined> {
  return (await api.get<Page<Session>>('/v1/sessions', { external_id: actor.id, scope: 'owned' })).data[0];
}

async function play(api: ApiClient, stage: Stage, say: (text?: string) => void): Promise<Delivery> {
  const narrate: Narrate = (speaker, line) => say(wrap(line, `  ${speaker.padEnd(7)}`, ' '.repeat(9)));
  await setUpShop(stage);
  const leftOut = await stage.whyLeftOut();
  if (leftOut) {
    throw new Error(
      `The demo's repository is ${REMOTE}, and ${leftOut}. ` +
        'Choose another workspace with --workspace, or ask an admin to allow it.',
    );
  }
  say('Two scripted sessions of Claude Code, through the real hook and your server.\n\nThe first session');
  const first = stage.newActor();
  await playFirstSession(stage, first, narrate);

  say('\nA new session starts in the same repository. Before you type a word, its agent is told:\n');
  const second = stage.newActor();
  const replies = [await second.start(), await second.prompt(SECOND_PROMPT)];
  const briefing = replies.findLast((reply) => reply.hookSpecificOutput)?.hookSpecificOutput?.additionalContext ?? '';
  await second.end();
  const trouble = await stage.settle();

  const [from, to] = await Promise.all([findSession(api, first), findSession(api, second)]);
  const handoffs = from ? (await api.get<Page<Handoff>>('/v1/handoffs', { from_session_id: from.id })).data : [];
  const handoff = handoffs.find((candidate) => candidate.accepted_by_session_id === to?.id);
  if (!from || !to || !handoff || !briefing.includes(GOAL)) {
    throw new Error(`The handoff did not arrive. ${trouble ?? 'Run `carryover doctor`.'}`);
  }
  say(wrap(briefing, '  │ ', '  │ '));
  return { from_session_id: from.id, to_session_id: to.id, handoff, briefing };
}

async function deleteSessions(api: ApiClient, stage: Stage): Promise<void> {
  await stage.settle();
  // The sender first: deleting the receiver would put its handoff on offer again.
  for (const actor of stage.actors) {
    const session = await findSession(api, actor);
    if (session) await api.delete(route`/v1/sessions/${session.id}`);
  }
}

async function demo(options: DemoOptions): Promise<void> {
  const api = ApiClient.signedIn();
  const stage = new Stage({ ...api.signIn, who: await api.get<Me>('/v1/me') });
  try {
    const delivery = await play(api, stage, options.json ? () => {} : print);
    if (options.json) return printJson(delivery);
    print(`\nHandoff ${delivery.handoff.id} was delivered. No language model wrote it.`);
    print(
      options.keep
        ? 'See both sessions with `carryover sessions`.'
        : 'The demo deletes its two sessions; --keep keeps them.',
    );
    print('To have this for your own work: carryover connect');
  } finally {
    if (!options.keep) {
      await deleteSessions(api, stage).catch((error: unknown) =>
        warn(`The demo's sessions remain: ${messageOf(error)}`),
      );
    }
    stage.remove();
  }
}

export function registerDemo(program: Command): void {
  addWorkspaceOption(program.command('demo'))
    .summary('Watch one session hand off to the next.')
    .description(
      'Play two scripted sessions through the real hook, in a temporary repository, and show the handoff arrive. ' +
        'It needs a server and git, but no agent and no model.',
    )
    .option('--keep', 'leave the two sessions and the handoff on the server')
    .option('--json', 'print JSON')
    .addHelpText('after', examples('carryover demo', 'carryover demo --keep && carryover sessions'))
    .action(demo);
}
