import type { ReactNode } from 'react';
import { route, type WorkStats } from '#libs/contract';
import { useGet } from '../../api/hooks.js';
import { useWorkspaceFlag } from '../../shell/viewer.js';
import { Command, commandLine, Notice } from '../../ui/index.js';

const REFRESH_MS = 3000;

export function useWorkStats(environment: string): WorkStats | undefined {
  return useGet<WorkStats>(route`/v1/environments/${environment}/work/stats`, {}, { every: REFRESH_MS }).data;
}

interface NoRunnerProps {
  environment: string;
  folder?: string | null;
  runnerId?: string;
  children: string;
}

/** With the command for a runner that would take this session. */
export function NoRunner({ environment, folder, runnerId, children }: NoRunnerProps): ReactNode {
  const flags = [
    ...(environment === 'default' ? [] : ['--environment', environment]),
    ...useWorkspaceFlag(),
    ...(runnerId ? ['--runner-id', runnerId] : []),
    ...(folder ? ['--allow', folder] : []),
  ];
  return (
    <Notice tone="warning">
      <div className="stack">
        <span>
          <strong>No runner is online.</strong> {children}
        </span>
        <Command>{commandLine('runner', ...flags)}</Command>
      </div>
    </Notice>
  );
}
