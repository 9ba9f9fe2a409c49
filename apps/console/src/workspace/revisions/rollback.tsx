import { useState, type ReactNode } from 'react';
import { route, shortId, type Revision } from '#libs/contract';
import { isCode } from '../../api/client.js';
import { useApi } from '../../api/hooks.js';
import { FormDialog } from '../../ui/index.js';
import { descriptorOf, useWorkspaceRoute } from '../queries.js';
import { Changes, Consequences } from './changes.js';

const CLASH = 'Someone has published meanwhile, so nothing was changed. The changes above are now from their revision.';

/** It goes over only the revision that its changes were shown from. */
export function RollbackDialog({ revision, active }: { revision: Revision; active: Revision }): ReactNode {
  const [api, path] = [useApi(), useWorkspaceRoute()];
  const [seen, setSeen] = useState(active);
  const sides = { from: descriptorOf(seen), to: descriptorOf(revision) };
  async function rollBack(): Promise<void> {
    try {
      await api.post(path + route`/revisions/${revision.id}/activate`, { expected_revision_id: seen.id });
    } catch (error) {
      if (!isCode(error, 'workspace_revision_changed')) throw error;
      setSeen(await api.get<Revision>(`${path}/revisions/active`));
      throw new Error(CLASH, { cause: error });
    }
  }
  return (
    <FormDialog
      wide
      title={`Roll back to ${shortId(revision.id)}?`}
      description="New sessions will go by it. Those that have begun keep their revision."
      action="Roll back"
      done={`${shortId(revision.id)} is the active revision`}
      onSubmit={rollBack}
    >
      <Changes {...sides} />
      <Consequences {...sides} />
    </FormDialog>
  );
}
