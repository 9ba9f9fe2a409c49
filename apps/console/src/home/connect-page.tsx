import type { ReactNode } from 'react';
import { Navigate } from 'react-router';
import { workspaceWord } from '#libs/contract';
import { usePaths, useViewer, useWorkspace } from '../shell/viewer.js';
import { Card, Command, commandLine, harnessName, Page, Select, useFilters } from '../ui/index.js';
import { Arrival } from './arrival.js';
import styles from './connect.module.css';

const HARNESS_NOTES: Record<string, string> = {
  'claude-code': 'It is briefed as each session starts.',
  codex: 'Codex runs no hook until you trust it. The command says how.',
  'gemini-cli': 'It is briefed with the first prompt of each session.',
  opencode: 'It gets a plugin, and is briefed in its system prompt.',
  pi: 'It is briefed and recorded, but has no MCP client for the memory tools.',
  cursor: 'It is briefed in a new chat only.',
};
const AGENTS = [
  { value: '', name: 'Every agent that is installed' },
  ...Object.keys(HARNESS_NOTES).map((value) => ({ value, name: harnessName(value) })),
];

export function ConnectPage({ actions, children }: { actions?: ReactNode; children?: ReactNode }): ReactNode {
  const [{ can }, paths] = [useViewer(), usePaths()];
  if (!can('session.use')) return <Navigate to={paths.home} replace />;
  return (
    <Page
      title="Connect an agent"
      description="Run these on the machine where your agent works. Its sessions stay private until you share them."
      actions={actions}
      layout="narrow"
    >
      {children}
      <ol className={styles.steps}>
        <Install />
        <SignIn />
        <Connect />
        <Step title="Start a session">
          <Arrival />
        </Step>
      </ol>
      <Card title="Any other MCP client" description="It gets the memory and handoff tools, and is not recorded.">
        <Command>{`${location.origin}/mcp`}</Command>
      </Card>
    </Page>
  );
}

function Step({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <li>
      <h2>{title}</h2>
      {children}
    </li>
  );
}

function Install(): ReactNode {
  return (
    <Step title="Install the command line">
      <p className="muted">
        It needs Node 20.19 or newer. Get the package from whoever runs this server, or make it with{' '}
        <code>npm pack</code> in a checkout of Carryover.
      </p>
      <Command>npm install --global ./carryover-*.tgz</Command>
    </Step>
  );
}

function SignIn(): ReactNode {
  const [{ me }, workspace] = [useViewer(), useWorkspace()];
  const commands = [
    commandLine('login', location.origin, '--tenant', me.tenant.slug),
    ...(me.workspaces.length > 1 ? [commandLine('workspace', 'use', workspaceWord(workspace))] : []),
  ];
  return (
    <Step title="Sign the machine in">
      <p className="muted">It shows a short code and a page to approve it on. There is no key to paste.</p>
      <Command>{commands.join(' &&\n')}</Command>
    </Step>
  );
}

function Connect(): ReactNode {
  const [{ agent: named }, change] = useFilters({ agent: '' });
  const agent = Object.hasOwn(HARNESS_NOTES, named) ? named : '';
  return (
    <Step title="Connect your agent">
      <div className="row">
        <Select
          label="Agent"
          bare
          options={AGENTS}
          value={agent}
          onChange={({ target }) => change({ agent: target.value })}
        />
        <span className="muted">{HARNESS_NOTES[agent] ?? 'Each gets hooks and the MCP server.'}</span>
      </div>
      <Command>{`carryover connect ${agent}`.trim()}</Command>
    </Step>
  );
}
