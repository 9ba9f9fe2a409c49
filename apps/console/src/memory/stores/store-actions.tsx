import { Archive, Pencil, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { plural, type MemoryStore } from '#libs/contract';
import { useApi } from '../../api/hooks.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import {
  ActionsMenu,
  Confirm,
  FormDialog,
  MenuItem,
  TextArea,
  TextField,
  useShow,
  type Values,
} from '../../ui/index.js';
import { storeUrl } from '../store.js';

/** With no store, it makes one. */
export function StoreDialog({ store }: { store?: MemoryStore }): ReactNode {
  const [api, paths, navigate] = [useApi(), usePaths(), useNavigate()];
  async function save(values: Values): Promise<void> {
    const body = { name: values.text('name'), description: values.text('description') };
    const saved = await api.post<MemoryStore>(store ? storeUrl(store.id) : '/v1/memory_stores', body);
    if (!store) await navigate(paths.store(saved.id));
  }
  return (
    <FormDialog
      title={store ? 'Rename the store' : 'New store'}
      description={!store && 'Agents can search it. It is in no briefing.'}
      action={store ? 'Save' : 'Create'}
      onSubmit={save}
    >
      <TextField label="Name" name="name" required defaultValue={store?.name} />
      <TextArea label="Description" name="description" rows={2} defaultValue={store?.description} />
    </FormDialog>
  );
}

function replacement({ kind, archived_at }: MemoryStore): string {
  return kind === 'custom' || archived_at ? '' : ` The ${kind} gets an empty store in its place.`;
}

function ArchiveStore({ store }: { store: MemoryStore }): ReactNode {
  const api = useApi();
  return (
    <Confirm
      title={`Archive ${store.name}?`}
      description={`Its memories can still be read, but never changed again. This cannot be undone.${replacement(store)}`}
      action="Archive"
      typed={store.kind === 'custom' ? undefined : store.name}
      onSubmit={() => api.post(`${storeUrl(store.id)}/archive`)}
    />
  );
}

function DeleteStore({ store }: { store: MemoryStore }): ReactNode {
  const [api, paths, navigate] = [useApi(), usePaths(), useNavigate()];
  const memories = plural(store.memory_count, 'memory', 'memories');
  return (
    <Confirm
      title={`Delete ${store.name}?`}
      description={`This erases its ${memories}, all their history and its conflicts, for good.${replacement(store)}`}
      action="Delete"
      typed={store.name}
      done="Store deleted"
      onSubmit={() => api.delete(storeUrl(store.id)).then(() => navigate(paths.stores))}
    />
  );
}

export function StoreActions({ store }: { store: MemoryStore }): ReactNode {
  const [{ can }, show] = [useViewer(), useShow()];
  const mayRetire = store.kind === 'custom' || can('memory.administer');
  const isInUse = !store.archived_at;
  if (!can('memory.write') || !(isInUse || mayRetire)) return null;
  return (
    <ActionsMenu of={store.name}>
      {isInUse && (
        <MenuItem icon={Pencil} onSelect={() => show(<StoreDialog store={store} />)}>
          Rename
        </MenuItem>
      )}
      {isInUse && mayRetire && (
        <MenuItem icon={Archive} onSelect={() => show(<ArchiveStore store={store} />)}>
          Archive
        </MenuItem>
      )}
      {mayRetire && (
        <MenuItem icon={Trash2} danger onSelect={() => show(<DeleteStore store={store} />)}>
          Delete
        </MenuItem>
      )}
    </ActionsMenu>
  );
}
