import { Option, type Command } from 'commander';
import { ApiClient, ApiError, DEFAULT_URL, readBacklog, saveSignIn, serverUrl, Spool, type SignIn } from '#libs/client';
import { plural, type Me } from '#libs/contract';
import { CONNECTORS } from '#libs/harnesses';
import { thisMachine } from '../capture/installation.js';
import { describeBacklog, HELD_BACK } from '../capture/wording.js';
import { localTime } from '../format.js';
import { examples } from '../help.js';
import { readSecret } from '../input.js';
import { type JsonOption, report, warn } from '../output.js';
import { type DeviceOptions, SIGN_IN_TIMEOUT_MS, signInByBrowser } from '../sign-in/device.js';
import { endToken, sendWhatWaits, usableSignIn } from '../sign-in/saved.js';

interface LoginOptions extends DeviceOptions, JsonOption {
  key?: string;
}

async function signInByKey(url: string, given: string): Promise<{ key: string; me: Me }> {
  const key = given === '-' ? await readSecret('-') : given.trim();
  if (!/^[!-~]+$/.test(key))
    throw new Error('That is not an API key: it is empty, or holds spaces or unusual characters.');
  try {
    return { key, me: await new ApiClient({ url, key }, { timeoutMs: SIGN_IN_TIMEOUT_MS }).get<Me>('/v1/me') };
  } catch (error) {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
    throw new Error(`${url} does not accept this key. Leave out --key to sign in with a browser.`, { cause: error });
  }
}

function keptWorkspace(earlier: SignIn | undefined, me: Me): string | undefined {
  if (!earlier?.workspace || earlier.who?.tenant.id !== me.tenant.id) return undefined;
  if (me.workspaces.some(({ id }) => id === earlier.workspace)) return earlier.workspace;
  warn('You are not in the workspace that was chosen on this machine, so that choice is forgotten.');
  return undefined;
}

function isConnected(): boolean {
  try {
    return CONNECTORS.some((connector) => connector.inspect(thisMachine()).hookCommand !== undefined);
  } catch {
    return false; // `connect` says what is wrong with the settings.
  }
}

function nextSteps({ workspaces, permissions }: Me, chosen: string | undefined): string[] {
  const current = workspaces.find(({ id }) => id === chosen) ?? workspaces[0];
  if (!current) return ['You are in no workspace yet. An admin adds you with `carryover workspace add-member`.'];
  const steps: string[] = [];
  if (workspaces.length > 1) steps.push(`You work in ${current.name}. \`carryover workspace\` shows your others.`);
  if (permissions.includes('session.use') && !isConnected())
    steps.push('Next, have your agent briefed and recorded: carryover connect');
  return steps;
}

function warnOfOverrides({ url, key }: SignIn): void {
  for (const [name, saved] of Object.entries({ CARRYOVER_URL: url, CARRYOVER_API_KEY: key })) {
    const given = process.env[name]?.trim().replace(/(?:\/v1)?\/*$/, '');
    if (given && given !== saved) warn(`${name} is set, and goes before this sign-in until you unset it.`);
  }
}

async function login(givenUrl: string | undefined, options: LoginOptions): Promise<void> {
  const earlier = usableSignIn();
  const url = serverUrl(givenUrl ?? (process.env.CARRYOVER_URL || earlier?.url || DEFAULT_URL));
  const lastTenant = givenUrl === undefined && url === earlier?.url ? earlier.who?.tenant.slug : undefined;
  const { key, me } = await (options.key === undefined
    ? signInByBrowser(url, { ...options, tenant: options.tenant ?? lastTenant })
    : signInByKey(url, options.key));

  const signIn = { url, key, who: me, workspace: keptWorkspace(earlier, me) };
  saveSignIn(signIn);
  if (earlier && earlier.key !== key) await endToken(earlier);
  // As the new sign-in, whatever this shell's variables say.
  const spool = new Spool({ ...process.env, CARRYOVER_URL: undefined, CARRYOVER_API_KEY: undefined });
  const { sent, trouble } = await sendWhatWaits(spool);

  const { tenant, member, expires_at } = me;
  const until = expires_at ? `, until ${localTime(expires_at)}` : '';
  report(options, { url, tenant, member, expires_at, sent }, () =>
    [
      `Signed in to ${url} as ${member.email} (${member.role} of ${tenant.slug})${until}.`,
      ...(sent > 0 ? [`Sent ${plural(sent, 'event')} from the spool.`] : []),
      ...nextSteps(me, signIn.workspace),
    ].join('\n'),
  );
  const left = readBacklog(spool, { inbox: false });
  if (left.sessions > 0) warn(`${describeBacklog(left)} ${trouble?.message ?? HELD_BACK}`);
  warnOfOverrides(signIn);
}

export function registerLogin(program: Command): void {
  program
    .command('login')
    .summary('Sign this machine in to a server.')
    .description(
      'Sign in through a browser, which may be on another machine, or with an API key. ' +
        'The sign-in is saved for the other commands, the hooks and MCP.',
    )
    .argument('[url]', `the server (default: the last one and its tenant, or ${DEFAULT_URL})`)
    .addOption(new Option('--tenant <slug>', 'the tenant, where the server has several').conflicts('key'))
    .option('--no-browser', 'only print the address of the page')
    .option('--key <key>', 'an API key; "-" reads it from stdin, which keeps it out of the shell\'s history')
    .option('--json', 'print JSON')
    .addHelpText(
      'after',
      examples(
        'carryover login https://carryover.example.com',
        'carryover login https://carryover.example.com --tenant acme --no-browser',
        'carryover login --key - < key.txt',
      ),
    )
    .action(login);
}
