import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { Outlet } from 'react-router';
import { usePaths, useViewer, useWorkspace } from '../../shell/viewer.js';
import { Empty, Page } from '../../ui/index.js';

const TABS = ['Revisions', 'Secrets', 'Readiness', 'Retention', 'Projects'];

export function SettingsPage(): ReactNode {
  const [{ can }, { name }, { settings }] = [useViewer(), useWorkspace(), usePaths()];
  if (!can('workspace.administer')) {
    return (
      <Page title="Settings">
        <Empty icon={Lock} title="Settings are for admins" />
      </Page>
    );
  }
  const tabs = TABS.map((tab) => ({ name: tab, to: `${settings}/${tab.toLowerCase()}` }));
  return (
    <Page
      title="Settings"
      description={`What the workspace ${name} records and keeps, and what its hosted sessions run on.`}
      tabs={[{ name: 'Descriptor', to: settings, end: true }, ...tabs]}
    >
      <Outlet />
    </Page>
  );
}
