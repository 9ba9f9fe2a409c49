import type { OAuthRegisteredClientsStore } from '@modelcontextprotocol/sdk/server/auth/clients.js';
import { InvalidClientMetadataError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import type { OAuthClientInformationFull } from '@modelcontextprotocol/sdk/shared/auth.js';
import { z } from 'zod';
import { label, LIMITS } from '#libs/contract';
import { isLoopbackHost } from '#libs/platform';

/** HTTPS, this machine, or an app's own scheme such as `cursor:`. */
function isRedirectUri(uri: string): boolean {
  const url = URL.parse(uri);
  if (!url || /[#\s\p{C}]/u.test(uri)) return false;
  if (url.protocol === 'http:') return isLoopbackHost(url.hostname);
  return !/^(javascript|vbscript|data|blob|file|about|ftp|wss?):$/.test(url.protocol);
}

const Registration = z.tuple([
  label(),
  z
    .array(z.string().refine(isRedirectUri, "a redirect URI must be https, loopback or an app's own, with no fragment"))
    .min(1, 'a redirect URI is needed'),
]);

function toClient(id: string, [name, redirectUris]: z.infer<typeof Registration>): OAuthClientInformationFull {
  return {
    client_id: id,
    client_name: name,
    redirect_uris: redirectUris,
    token_endpoint_auth_method: 'none',
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
  };
}

export function findMcpClient(id: string): OAuthClientInformationFull | undefined {
  const bytes = Buffer.from(id, 'base64url');
  try {
    return bytes.length > LIMITS.oauthClientBytes
      ? undefined
      : toClient(id, Registration.parse(JSON.parse(bytes.toString())));
  } catch {
    return undefined;
  }
}

/**
 * Anyone may register a client, so registering stores nothing and proves nothing: a client's id spells out its name
 * and redirect URIs. What protects a person is PKCE, and the page that shows them where their approval goes.
 */
export const mcpClients: OAuthRegisteredClientsStore = {
  getClient: findMcpClient,

  registerClient({ client_name, redirect_uris }) {
    const { data, error } = Registration.safeParse([client_name || 'MCP client', redirect_uris]);
    if (error) throw new InvalidClientMetadataError(error.issues.map(({ message }) => message).join('; '));
    const bytes = Buffer.from(JSON.stringify(data));
    if (bytes.length > LIMITS.oauthClientBytes) {
      throw new InvalidClientMetadataError(`The name and redirect URIs are over ${LIMITS.oauthClientBytes} bytes.`);
    }
    return toClient(bytes.toString('base64url'), data);
  },
};
