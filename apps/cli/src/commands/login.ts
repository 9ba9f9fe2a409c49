import { text } from 'node:stream/consumers';
import type { Command } from 'commander';
import { ApiClient, ApiError, DEFAULT_URL, readSavedSignIn, saveSignIn, serverUrl } from '#libs/client';
import type { Me } from '#libs/contract';
import { examples } from '../help.js';
import { type JsonOption, report, warn } from '../output.js';

const TIMEOUT_MS = 10_000;

interface LoginOptions extends JsonOption {
  key: string;
}

function lastUrl(): string | undefined {
  try {
    return readSavedSignIn()?.url;
  } catch {
    return undefined; // Signing in is how a damaged sign-in is mended.
  }
}

async function login(givenUrl: string | undefined, options: LoginOptions): Promise<void> {
  const url = serverUrl(givenUrl ?? (process.env.CARRYOVER_URL || lastUrl() || DEFAULT_URL));
  const key = (options.key === '-' ? await text(process.stdin) : options.key).trim();
  if (!/^[!-~]+$/.test(key))
    throw new Error('That is not an API key: it is empty, or holds spaces or unusual characters.');

  const me = await new ApiClient({ url, key }, { timeoutMs: TIMEOUT_MS }).get<Me>('/v1/me').catch((error: unknown) => {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    throw new Error(`${url} does not accept this key. An operator makes one with \`carryover admin key create\`.`);
  });
  saveSignIn({ url, key, who: me }, process.env);

  const { tenant, member } = me;
  report(
    options,
    { url, tenant, member },
    () => `Signed in to ${url} as ${member.email} (${member.role} of ${tenant.slug}).`,
  );
  const given = process.env.CARRYOVER_API_KEY;
  if (given && given !== key) warn('CARRYOVER_API_KEY is set, and goes before this sign-in until you unset it.');
}

export function registerLogin(program: Command): void {
  program
    .command('login')
    .summary('Sign this machine in to a server.')
    .description('Check an API key with the server and save it, for the other commands, the hooks and MCP.')
    .argument('[url]', `the server (default: the last one, or ${DEFAULT_URL})`)
    .requiredOption('--key <key>', 'an API key; "-" reads it from stdin, which keeps it out of the shell\'s history')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples('carryover login https://carryover.example.com --key KEY', 'carryover login --key - < key.txt'),
    )
    .action(login);
}
