import type { ReactNode } from 'react';
import { useViewer } from '../shell/viewer.js';
import { Card, Command, Page } from '../ui/index.js';

export function ConnectPage(): ReactNode {
  const { me } = useViewer();
  return (
    <Page title="Connect an agent" description="Run these on the machine where your agent works.">
      <Card title="Record and brief its sessions">
        <Command>{`carryover login ${location.origin} --tenant ${me.tenant.slug}\ncarryover connect`}</Command>
      </Card>
    </Page>
  );
}
