import type { ReactNode } from 'react';
import type { Environment, EnvironmentActivity } from '#libs/contract';
import { Badge } from '../ui/index.js';
import { isShared } from './environments.js';

export function Access({ environment }: { environment: Environment }): ReactNode {
  if (environment.archived_at) return <Badge tone="warning">Archived</Badge>;
  if (isShared(environment)) return <Badge tone="accent">Shared</Badge>;
  return <Badge>{environment.is_default ? 'Personal' : 'Private'}</Badge>;
}

/** A runner that is full asks for no work, and is known only by what it holds. */
export function Presence({ activity }: { activity: EnvironmentActivity | undefined }): ReactNode {
  if (!activity) return null;
  const { runners, running, queued } = activity;
  if (runners.length > 0)
    return (
      <Badge tone="success" live>
        {runners.length} online
      </Badge>
    );
  if (running > 0)
    return (
      <Badge tone="accent" live>
        Busy
      </Badge>
    );
  return <Badge tone={queued > 0 ? 'warning' : 'neutral'}>None online</Badge>;
}
