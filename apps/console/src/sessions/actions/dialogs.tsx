import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { LIMITS, type Session } from '#libs/contract';
import { useApi } from '../../api/hooks.js';
import { usePaths } from '../../shell/viewer.js';
import { Confirm, FormDialog, TextField, type Values } from '../../ui/index.js';
import { apiPathOf, titleOf } from '../session.js';

interface Props {
  session: Session;
}

export function RenameDialog({ session }: Props): ReactNode {
  const api = useApi();
  function save(values: Values): Promise<unknown> {
    const [title, group] = [values.optional('title') ?? null, values.optional('group') ?? null];
    return api.post(apiPathOf(session), { group, ...(title !== session.title && { title }) });
  }
  return (
    <FormDialog title="Rename or group" action="Save" onSubmit={save}>
      <TextField
        label="Title"
        name="title"
        hint="If empty, it is taken from the first prompt."
        defaultValue={session.title ?? ''}
        maxLength={LIMITS.name}
      />
      <TextField
        label="Group"
        name="group"
        hint="Any name that gathers related sessions in the list."
        defaultValue={session.group ?? ''}
        maxLength={LIMITS.name}
      />
    </FormDialog>
  );
}

export function ForkDialog({ session }: Props): ReactNode {
  const [api, navigate, paths] = [useApi(), useNavigate(), usePaths()];
  async function fork(): Promise<void> {
    const { id } = await api.post<Session>(`${apiPathOf(session)}/fork`);
    await navigate(paths.session(id));
  }
  return (
    <FormDialog
      title="Fork as a hosted session"
      description="You get a session of your own with this conversation so far, to chat with here. Files are not copied, and the original is not changed."
      action="Fork"
      onSubmit={fork}
    />
  );
}

export function CloseDialog({ session }: Props): ReactNode {
  const api = useApi();
  const effect =
    session.kind === 'hosted'
      ? 'A turn that is under way ends, and its runner stops.'
      : 'It is marked as ended. The agent itself is not stopped.';
  return (
    <Confirm
      title={`Close “${titleOf(session)}”?`}
      description={`${effect} A new prompt opens it again.`}
      action="Close the session"
      onSubmit={() => api.post(`${apiPathOf(session)}/close`)}
    />
  );
}

export function ArchiveDialog({ session }: Props): ReactNode {
  const api = useApi();
  return (
    <Confirm
      title={`Archive “${titleOf(session)}”?`}
      description="It is still open. Nothing more is recorded in it until you unarchive it."
      action="Archive"
      done="Archived."
      onSubmit={() => api.post(`${apiPathOf(session)}/archive`)}
    />
  );
}

export function DeleteDialog({ session }: Props): ReactNode {
  const [api, navigate, paths] = [useApi(), useNavigate(), usePaths()];
  async function remove(): Promise<void> {
    await api.delete(apiPathOf(session));
    if (location.pathname.startsWith(paths.session(session.id))) await navigate(paths.sessions, { replace: true });
  }
  return (
    <Confirm
      title={`Delete “${titleOf(session)}”?`}
      description="Its transcript and automatic handoffs go for good. Memories and handoffs that it wrote on purpose stay."
      action="Delete"
      done="Deleted."
      onSubmit={remove}
    />
  );
}
