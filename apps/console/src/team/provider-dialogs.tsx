import { useState, type ReactNode } from 'react';
import { DEFAULT_OIDC_SCOPES, type IdentityProvider, type SetIdentityProvider } from '#libs/contract';
import { useApi } from '../api/hooks.js';
import { useViewer } from '../shell/viewer.js';
import { Checkbox, commandLine, Confirm, FormDialog, Notice, TextField, type Values } from '../ui/index.js';
import { Columns, Points, ToCopy } from './parts.js';

type Props = { provider: IdentityProvider };

const settingsOf = (values: Values): SetIdentityProvider => ({
  issuer: values.text('issuer'),
  client_id: values.text('client_id'),
  client_secret: values.optional('client_secret'),
  scopes: values.text('scopes'),
  groups_claim: values.text('groups_claim'),
  trust_email: values.checked('trust_email'),
  invite_members: values.checked('invite_members'),
});

export function SetProvider({ provider: { own } }: Props): ReactNode {
  const api = useApi();
  const [issuer, setIssuer] = useState(own?.issuer ?? '');
  const [isPublic, setPublic] = useState(own?.has_client_secret === false);
  return (
    <FormDialog
      wide
      title={own ? 'Change the provider' : 'Connect your own provider'}
      action="Save provider"
      done="Saved. Try a sign-in in a private window before you sign out."
      onSubmit={(values) => api.put('/v1/identity_provider', settingsOf(values))}
    >
      <TextField
        label="Issuer"
        name="issuer"
        required
        placeholder="https://id.example.com"
        value={issuer}
        onChange={({ target }) => setIssuer(target.value)}
      />
      <Columns>
        <TextField label="Client id" name="client_id" required defaultValue={own?.client_id} />
        <TextField
          label="Client secret"
          name="client_secret"
          type="password"
          autoComplete="new-password"
          required
          disabled={isPublic}
          hint={own?.has_client_secret && 'Give it again: saving replaces every setting.'}
        />
      </Columns>
      <Columns>
        <TextField label="Scopes" name="scopes" required defaultValue={own?.scopes ?? DEFAULT_OIDC_SCOPES} />
        <TextField label="Groups claim" name="groups_claim" required defaultValue={own?.groups_claim ?? 'groups'} />
      </Columns>
      <Checkbox
        label="It is a public client, with no secret"
        checked={isPublic}
        onChange={({ target }) => setPublic(target.checked)}
      />
      <Checkbox
        name="trust_email"
        label="Take an email as verified when the provider does not say"
        hint="Only if people cannot choose their own address there."
        defaultChecked={own?.trust_email}
      />
      {issuer.trim() !== own?.issuer && (
        <Checkbox
          name="invite_members"
          label="Invite today’s members, so that they keep their accounts"
          hint="Without an invitation, whoever has signed in through another provider is locked out, you too."
          defaultChecked
        />
      )}
      <Notice tone="warning">
        Nobody is signed out, but every new sign-in goes through this provider. A wrong client id or secret shows only
        then, so try one before you sign out.
      </Notice>
    </FormDialog>
  );
}

export function RemoveProvider({ provider }: Props): ReactNode {
  const { api, me } = useViewer();
  const rescue = commandLine('admin', 'login-link', '--tenant', me.tenant.slug, '--user', me.member.email);
  return (
    <Confirm
      title="Remove this tenant’s provider?"
      action="Remove provider"
      typed={me.tenant.slug}
      onSubmit={() => api.delete('/v1/identity_provider')}
    >
      <Points>
        <li>Nobody is signed out. Keys and sign-ins work until they expire.</li>
        {provider.installation_has_one ? (
          <li>
            New sign-ins go through the installation’s provider.{' '}
            <strong>Whoever has only ever used yours is locked out</strong> until you invite them again.
          </li>
        ) : (
          <li>
            The installation has no provider to go back to, so <strong>nobody can sign in again</strong>, you included.
          </li>
        )}
      </Points>
      <ToCopy label="The server’s operator can let you back in">{rescue}</ToCopy>
    </Confirm>
  );
}
