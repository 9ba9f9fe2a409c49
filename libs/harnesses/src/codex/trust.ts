// Codex skips a hook without a word until the user trusts it. Only Codex can tell whether a saved approval still fits.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Machine } from '../connector.js';
import { isOnPath } from '../programs.js';
import { type Fields, fieldsOf, itemsOf, parsedFields } from '../values.js';

export const HOW_TO_TRUST = 'Start `codex` in a terminal, and approve the hooks that it asks about.';

const TIMEOUT_MS = 15_000;

/** Undefined if Codex gives no list. */
async function listHooks({ env, userHome }: Machine): Promise<Fields[] | undefined> {
  // With plugins on, it would start by fetching their catalogue.
  const child = spawn('codex', ['app-server', '-c', 'features.plugins=false'], {
    cwd: userHome,
    env,
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  const lines = createInterface({ input: child.stdout, signal: AbortSignal.timeout(TIMEOUT_MS) });
  child.on('error', () => lines.close());
  child.stdin.on('error', () => lines.close());
  const send = (message: Fields): boolean => child.stdin.write(`${JSON.stringify(message)}\n`);
  send({ id: 'hello', method: 'initialize', params: { clientInfo: { name: 'carryover', version: '1' } } });
  try {
    for await (const line of lines) {
      const { id, result } = parsedFields(line);
      if (id === 'hello') send({ id: 'hooks', method: 'hooks/list', params: { cwds: [userHome] } });
      if (id !== 'hooks') continue;
      const [folder] = itemsOf(fieldsOf(result).data);
      return folder === undefined ? undefined : itemsOf(fieldsOf(folder).hooks).map(fieldsOf);
    }
    return undefined;
  } finally {
    child.stdin.end();
    child.kill();
  }
}

export async function trustProblems(machine: Machine, isOurs: (command: string) => boolean): Promise<string[]> {
  // Its desktop app and its editor extension bring their own copies, which cannot be asked.
  if (!isOnPath(machine, 'codex')) return [];
  const hooks = (await listHooks(machine))?.filter(({ command }) => isOurs(String(command)));
  if (!hooks) return ['`codex app-server` did not say whether the hooks are trusted.'];
  if (hooks.length === 0) return ['Codex has loaded none of the hooks.'];
  const untrusted = hooks.filter(({ trustStatus }) => trustStatus !== 'trusted' && trustStatus !== 'managed');
  const off = hooks.filter(({ enabled }) => enabled === false);
  return [
    ...(untrusted.length > 0
      ? [`Codex skips ${untrusted.length} of the hooks, which you have not trusted. ${HOW_TO_TRUST}`]
      : []),
    ...(off.length > 0
      ? [`You have switched off ${off.length} of the hooks. \`/hooks\` in Codex switches them on.`]
      : []),
  ];
}
