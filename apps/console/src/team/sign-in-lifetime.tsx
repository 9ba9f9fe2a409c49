import { useState, type ReactNode } from 'react';
import { describeDuration, type Tenant } from '#libs/contract';
import { useApi, useGet } from '../api/hooks.js';
import { Button, Card, FormDialog, Loaded, Notice, Select, useShow } from '../ui/index.js';

const USUAL_SECONDS = [1, 8, 24, 7 * 24, 14 * 24, 30 * 24, 90 * 24, 365 * 24].map((hours) => hours * 3600);

function ChangeLifetime({ current }: { current: number }): ReactNode {
  const api = useApi();
  const [chosen, choose] = useState(current);
  const options = [...new Set([...USUAL_SECONDS, current])]
    .toSorted((a, b) => a - b)
    .map((seconds) => ({ value: String(seconds), name: describeDuration(seconds) }));
  return (
    <FormDialog
      title="Change the sign-in lifetime"
      action="Save"
      onSubmit={() => api.post('/v1/tenant', { sign_in_lifetime_seconds: chosen })}
    >
      <Select
        label="Lifetime"
        value={chosen}
        options={options}
        onChange={({ target }) => choose(Number(target.value))}
      />
      {chosen < current && (
        <Notice tone="warning">
          Every sign-in that is more than {describeDuration(chosen)} old ends at once, yours too.
        </Notice>
      )}
    </FormDialog>
  );
}

export function SignInLifetime(): ReactNode {
  const [tenant, show] = [useGet<Tenant>('/v1/tenant'), useShow()];
  const current = tenant.data?.sign_in_lifetime_seconds;
  const change = current && <Button onClick={() => show(<ChangeLifetime current={current} />)}>Change lifetime</Button>;
  return (
    <Card title="Sign-in lifetime" actions={change}>
      <Loaded query={tenant}>
        {({ sign_in_lifetime_seconds: seconds }) => (
          <p>
            Machines and MCP clients stay signed in for <strong>{describeDuration(seconds)}</strong>. API keys have
            their own expiry.
          </p>
        )}
      </Loaded>
    </Card>
  );
}
