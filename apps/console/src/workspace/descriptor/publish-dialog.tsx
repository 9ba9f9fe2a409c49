import type { ReactNode } from 'react';
import { shortId, type Revision } from '#libs/contract';
import type { Problem, Reading } from '#libs/descriptor';
import { ApiError, isCode } from '../../api/client.js';
import { useApi } from '../../api/hooks.js';
import { refresh } from '../../api/query-client.js';
import { FormDialog, toast } from '../../ui/index.js';
import { descriptorOf, useWorkspaceRoute } from '../queries.js';
import { Changes, Consequences } from '../revisions/changes.js';

interface PublishProps {
  reading: Reading;
  base: Revision;
  onPublished: () => void;
  /** With the lines that the server objects to. */
  onRefused: (problems: Problem[]) => void;
}

/** After a clash or a refusal by line it closes, since the editor behind it shows both. */
export function PublishDialog({ reading, base, onPublished, onRefused }: PublishProps): ReactNode {
  const [api, path] = [useApi(), useWorkspaceRoute()];
  const { descriptor } = reading;
  const sides = { from: descriptorOf(base), to: descriptor };

  async function publish(): Promise<void> {
    try {
      const revision = await api.post<Revision>(`${path}/revisions`, { descriptor, expected_revision_id: base.id });
      // Before the draft goes, so that the editor never falls back to the old revision.
      await refresh();
      onPublished();
      toast(`Published revision ${shortId(revision.id)}`);
    } catch (error) {
      const problems = error instanceof ApiError ? reading.locate(error.message) : [];
      if (problems.length > 0) onRefused(problems);
      else if (!isCode(error, 'workspace_revision_changed')) throw error;
    }
  }
  return (
    <FormDialog
      wide
      title="Publish this revision?"
      description="New sessions will go by it. Those that have begun keep their revision."
      action="Publish"
      onSubmit={publish}
    >
      <Changes {...sides} />
      <Consequences {...sides} />
    </FormDialog>
  );
}
