import { EyeOff, RotateCcw } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { route, type MemoryVersion } from '#libs/contract';
import { usePaths, useViewer } from '../../shell/viewer.js';
import { Button, Confirm, formatMoment, FormDialog, TextField, useShow, type Values } from '../../ui/index.js';
import { asPath, storeUrl, useMayWrite, useStore } from '../store.js';
import { useMemoryContext } from './versions.js';

export function RestoreButton({ version }: { version: MemoryVersion }): ReactNode {
  const [{ api }, paths, navigate, show] = [useViewer(), usePaths(), useNavigate(), useShow()];
  const [{ memory, latest }, mayWrite] = [useMemoryContext(), useMayWrite()];
  if (!mayWrite || version.content_sha256 === null || version.id === latest.id) return null;
  async function restore(values: Values): Promise<void> {
    const body = { path: asPath(values.text('path')), expected_version_id: latest.id };
    await api.post(route`/v1/memory_versions/${version.id}/restore`, body);
    await navigate(paths.memory(version.memory_store_id, version.memory_id));
  }
  const dialog = (
    <FormDialog
      title="Restore this version?"
      description={`The text of ${formatMoment(version.created_at)} becomes the current one. The history keeps every version.`}
      action="Restore"
      done="Restored"
      onSubmit={restore}
    >
      <TextField label="Path" name="path" required defaultValue={memory?.path ?? version.path ?? ''} />
    </FormDialog>
  );
  return (
    <Button icon={RotateCcw} onClick={() => show(dialog)}>
      Restore
    </Button>
  );
}

export function RedactButton({ version }: { version: MemoryVersion }): ReactNode {
  const [{ api, can, me }, show, { memory }, store] = [useViewer(), useShow(), useMemoryContext(), useStore().data];
  const isAllowed = store?.kind === 'custom' || version.author.id === me.member.id || can('memory.administer');
  if (!can('memory.write') || !isAllowed || version.redacted_at || version.id === memory?.memory_version_id)
    return null;
  const dialog = (
    <Confirm
      title="Redact this version?"
      description="Its text and path are erased for good, with any conflict that has the same text. Other versions may hold the same words, and sessions that were told it keep what they read."
      action="Redact"
      onSubmit={() => api.post(storeUrl(version.memory_store_id) + route`/memory_versions/${version.id}/redact`)}
    />
  );
  return (
    <Button icon={EyeOff} variant="quiet" onClick={() => show(dialog)}>
      Redact
    </Button>
  );
}
