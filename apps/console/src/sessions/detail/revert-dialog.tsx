import type { ReactNode } from 'react';
import { plural, REVERT_OBSTACLES, route, type MemoryRevert, type RevertedMemory } from '#libs/contract';
import { useApi, useGet } from '../../api/hooks.js';
import { Hunks } from '../../content/diff.js';
import { Badge, Confirm, Loaded, Notice } from '../../ui/index.js';
import { parsePatch } from '../transcript/changes.js';
import styles from './detail.module.css';

const ACTIONS = {
  modify: <Badge tone="accent">Edit taken out</Badge>,
  delete: <Badge tone="danger">Deleted</Badge>,
  recreate: <Badge tone="success">Brought back</Badge>,
  skip: <Badge tone="warning">Skipped</Badge>,
  none: <Badge>Nothing to do</Badge>,
};

/** Applies exactly what it shows. If that has changed meanwhile, the server refuses and the new plan is shown. */
export function RevertDialog({ sessionId }: { sessionId: string }): ReactNode {
  const api = useApi();
  const path = route`/v1/memory_writers/${sessionId}/revert`;
  const plan = useGet<MemoryRevert>(path, { view: 'full' });
  const count = plan.data?.memories.filter(({ action }) => action !== 'skip' && action !== 'none').length ?? 0;
  return (
    <Confirm
      wide
      title="Revert what this session wrote?"
      description="Everyone else’s edits stay, and each memory’s history keeps the text."
      action={count > 0 ? `Revert ${plural(count, 'memory', 'memories')}` : 'Revert'}
      disabled={count === 0}
      done="Reverted."
      onSubmit={() => api.post(path, { expected_plan_sha256: plan.data?.plan_sha256 })}
    >
      <Loaded query={plan}>
        {({ memories }) => memories.map((memory) => <Planned key={memory.memory_id} {...memory} />)}
      </Loaded>
      {plan.data?.has_more && <Notice>It wrote more than one revert can take. Revert again for the rest.</Notice>}
    </Confirm>
  );
}

function Planned({ path, new_path: newPath, action, reason, patch }: RevertedMemory): ReactNode {
  return (
    <div className={styles.change}>
      <div className="row">
        <strong className="truncate">{path ?? 'Redacted'}</strong>
        {newPath && <span className="truncate">moves to {newPath}</span>}
        {ACTIONS[action]}
        {reason && <span className="muted">because {REVERT_OBSTACLES[reason]}</span>}
      </div>
      {patch && <Hunks {...parsePatch(patch)} />}
    </div>
  );
}
