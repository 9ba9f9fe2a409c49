import { FolderInput, Pencil, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { plural, type Backlinks, type Memory } from '#libs/contract';
import { useApi, useGet } from '../../api/hooks.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import { ActionsMenu, Confirm, FormDialog, LinkButton, MenuItem, Notice, TextField, useShow } from '../../ui/index.js';
import { asPath, memoryUrl, nameOf, useMayWrite } from '../store.js';

export function MemoryActions({ memory }: { memory: Memory }): ReactNode {
  const [{ can }, paths, show, mayWrite] = [useViewer(), usePaths(), useShow(), useMayWrite()];
  if (!can('memory.write')) return null;
  return (
    <div className="row">
      {mayWrite && (
        <LinkButton icon={Pencil} to={`${paths.memory(memory.memory_store_id, memory.id)}/edit`}>
          Edit
        </LinkButton>
      )}
      <ActionsMenu of={nameOf(memory)}>
        {mayWrite && (
          <MenuItem icon={FolderInput} onSelect={() => show(<Move memory={memory} />)}>
            Move or rename
          </MenuItem>
        )}
        <MenuItem icon={Trash2} danger onSelect={() => show(<Delete memory={memory} mayRestore={mayWrite} />)}>
          Delete
        </MenuItem>
      </ActionsMenu>
    </div>
  );
}

function BrokenLinks({ url }: { url: string }): ReactNode {
  const count = useGet<Backlinks>(`${url}/backlinks`).data?.data.length;
  if (!count) return null;
  return (
    <Notice tone="warning">{plural(count, 'memory links', 'memories link')} to it. Links are not rewritten.</Notice>
  );
}

function Move({ memory }: { memory: Memory }): ReactNode {
  const [api, url] = [useApi(), memoryUrl(memory.memory_store_id, memory.id)];
  return (
    <FormDialog
      title="Move or rename"
      action="Move"
      onSubmit={(values) => api.post(url, { path: asPath(values.text('path')) })}
    >
      <TextField label="Path" name="path" required defaultValue={memory.path} hint="Its history goes with it." />
      <BrokenLinks url={url} />
    </FormDialog>
  );
}

function Delete({ memory, mayRestore }: { memory: Memory; mayRestore: boolean }): ReactNode {
  const [api, url] = [useApi(), memoryUrl(memory.memory_store_id, memory.id)];
  const afterwards = mayRestore
    ? 'It can be restored from its history.'
    : 'In an archived store it cannot be restored.';
  return (
    <Confirm
      title={`Delete ${memory.path}?`}
      description={`Agents will no longer be told it or find it. ${afterwards}`}
      action="Delete"
      onSubmit={() => api.delete(url, { expected_content_sha256: memory.content_sha256 })}
    >
      <BrokenLinks url={url} />
    </Confirm>
  );
}
