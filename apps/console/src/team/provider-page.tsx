import type { ReactNode } from 'react';
import type { IdentityProvider } from '#libs/contract';
import { useGet } from '../api/hooks.js';
import { Badge, Button, Card, Facts, Loaded, Notice, Page, Time, useShow } from '../ui/index.js';
import { ToCopy } from './parts.js';
import { RemoveProvider, SetProvider } from './provider-dialogs.js';
import { SignInLifetime } from './sign-in-lifetime.js';

type Props = { provider: IdentityProvider };

function Settings({ own }: { own: NonNullable<IdentityProvider['own']> }): ReactNode {
  const facts = {
    Issuer: <code>{own.issuer}</code>,
    'Client id': <code>{own.client_id}</code>,
    'Client secret': own.has_client_secret ? <Badge tone="success">Stored</Badge> : 'None, as a public client',
    Scopes: <code>{own.scopes}</code>,
    'Groups claim': <code>{own.groups_claim}</code>,
    Emails: own.trust_email
      ? 'Count as verified if the provider does not say'
      : 'Count only if the provider verified them',
    Changed: <Time at={own.updated_at} />,
  };
  return <Facts facts={facts} />;
}

function Current({ provider }: Props): ReactNode {
  const show = useShow();
  const set = (): void => show(<SetProvider provider={provider} />);
  if (provider.own) {
    const actions = (
      <>
        <Button onClick={() => show(<RemoveProvider provider={provider} />)}>Remove</Button>
        <Button onClick={set}>Change</Button>
      </>
    );
    return (
      <Card title="This tenant’s own provider" actions={actions}>
        <Settings own={provider.own} />
      </Card>
    );
  }
  const connect = (
    <Button variant="primary" onClick={set}>
      Connect your own
    </Button>
  );
  return provider.source === 'installation' ? (
    <Card title="The installation’s provider" actions={connect}>
      <p className="muted">People sign in through the provider that this server’s operator has set up.</p>
    </Card>
  ) : (
    <Card title="No provider" actions={connect}>
      <Notice tone="warning">
        Nobody can sign in without a link from the server’s operator. API keys work as usual.
      </Notice>
    </Card>
  );
}

export function ProviderPage(): ReactNode {
  return (
    <Page title="Identity provider" description="How people sign in, through OpenID Connect." layout="narrow">
      <Loaded query={useGet<IdentityProvider>('/v1/identity_provider')}>
        {(provider) => (
          <>
            <Current provider={provider} />
            <Card title="Addresses to register" description="At a provider of your own, in a web application.">
              <ToCopy label="Redirect URI">{provider.redirect_uri}</ToCopy>
              <ToCopy label="Back-channel logout URI">{provider.backchannel_logout_uri}</ToCopy>
            </Card>
            <SignInLifetime />
          </>
        )}
      </Loaded>
    </Page>
  );
}
