import { Option, type Command } from 'commander';
import { DEFAULT_OIDC_SCOPES, type IdentityProvider } from '#libs/contract';
import { defaultLeaf, group, leaf } from '../help.js';
import { readSecret } from '../input.js';
import { facts, type JsonOption, report } from '../output.js';
import { tenantApi } from '../workspaces.js';

const PATH = '/v1/identity_provider';

const SOURCES = {
  tenant: "the tenant's own",
  installation: "the installation's",
  none: 'none',
};

interface SetOptions extends JsonOption {
  issuer: string;
  clientId: string;
  clientSecretFile?: string;
  publicClient?: boolean;
  scopes?: string;
  groupsClaim?: string;
  trustEmail?: boolean;
  inviteMembers?: boolean;
}

function describeProvider({ source, own, redirect_uri, backchannel_logout_uri }: IdentityProvider): string {
  const settings = own && {
    Issuer: own.issuer,
    'Client id': own.client_id,
    'Client secret': own.has_client_secret ? 'set' : 'none',
    Scopes: own.scopes,
    'Groups claim': own.groups_claim,
    'Trust email': own.trust_email ? 'yes' : 'no',
  };
  return [
    facts({ Provider: SOURCES[source], ...settings }),
    '',
    own ? 'Register these at the provider:' : "For a provider of the tenant's own, register these there:",
    facts({ 'Redirect URI': redirect_uri, 'Back-channel logout URI': backchannel_logout_uri }),
  ].join('\n');
}

async function show(options: JsonOption): Promise<void> {
  report(options, await tenantApi().get<IdentityProvider>(PATH), describeProvider);
}

async function set(options: SetOptions, command: Command): Promise<void> {
  const { clientSecretFile: file } = options;
  // The settings are replaced whole, so a forgotten flag would drop the secret and lock everyone out.
  if (file === undefined && !options.publicClient)
    command.error('error: give --client-secret-file FILE (- for stdin), or --public-client if there is no secret');
  const provider = await tenantApi().put<IdentityProvider>(PATH, {
    issuer: options.issuer,
    client_id: options.clientId,
    client_secret: file === undefined ? undefined : await readSecret(file),
    scopes: options.scopes,
    groups_claim: options.groupsClaim,
    trust_email: options.trustEmail,
    invite_members: options.inviteMembers,
  });
  report(options, provider, describeProvider);
}

async function remove(options: JsonOption): Promise<void> {
  report(options, await tenantApi().delete<IdentityProvider>(PATH), ({ source }) =>
    source === 'none'
      ? 'The tenant has no identity provider now. Keys and login links still work.'
      : "People now sign in through the installation's provider.",
  );
}

export function registerProvider(program: Command): void {
  const provider = group(
    program,
    'provider',
    "Show, set or remove the tenant's identity provider.",
    'carryover provider',
    'carryover provider set --issuer https://id.example.com --client-id carryover --client-secret-file secret.txt',
  );
  defaultLeaf(provider, 'show', 'Show the provider, and the URIs to register there.', 'carryover provider show').action(
    show,
  );
  leaf(
    provider,
    'set',
    'Give the tenant an OpenID Connect provider of its own. This replaces every earlier setting.',
    'carryover provider set --issuer https://id.example.com --client-id carryover --client-secret-file - < secret.txt',
  )
    .requiredOption('--issuer <url>', "the provider's issuer")
    .requiredOption('--client-id <id>', 'the client that you registered there')
    .option('--client-secret-file <file>', "the file that holds the client's secret; - is standard input")
    .addOption(new Option('--public-client', 'the client has no secret').conflicts('clientSecretFile'))
    .option('--scopes <scopes>', `what to ask for, with spaces between (default: "${DEFAULT_OIDC_SCOPES}")`)
    .option('--groups-claim <name>', 'the claim that lists groups (default: groups)')
    .option('--trust-email', 'take an email as verified when the provider does not say')
    .option('--invite-members', "invite today's members, so that they keep their accounts")
    .action(set);
  leaf(provider, 'remove', "Go back to the installation's provider.", 'carryover provider remove').action(remove);
}
