import { useState, type ReactNode } from 'react';
import { linkRoute, linkSettingsOf, route, type Link } from '#libs/contract';
import { useApi } from '../api/hooks.js';
import { useStores } from '../api/lookups.js';
import { Confirm, FormDialog, Loaded, Notice, Segments, Select, TextField, type Values } from '../ui/index.js';
import { useSecrets } from '../workspace/queries.js';
import { GitFields, settingsFrom, WebFields } from './fields.js';

const KINDS = [
  { value: 'git', name: 'Git repository' },
  { value: 'web', name: 'Web documents' },
];

function Interval({ value }: { value: string }): ReactNode {
  return (
    <TextField
      label="Run every"
      name="interval"
      required
      defaultValue={value}
      hint="From 10s to 7d, as in 30m or 2h."
    />
  );
}

export function CreateDialog(): ReactNode {
  const [api, stores] = [useApi(), useStores()];
  const [kind, setKind] = useState<Link['kind']>('git');
  const create = (values: Values): Promise<Link> =>
    api.post(route`/v1/memory_stores/${values.text('store')}/links`, {
      kind,
      ...settingsFrom(kind, values),
      branch: values.optional('branch'),
      folder: values.optional('folder'),
      interval: values.text('interval'),
    });
  return (
    <FormDialog title="New link" action="Create" disabled={!stores.data} onSubmit={create}>
      <div>
        <Segments label="Kind" options={KINDS} value={kind} onChange={(chosen) => setKind(chosen as Link['kind'])} />
      </div>
      <Loaded query={stores}>
        {(all) => (
          <Select label="Memory store" name="store" options={all.map(({ id, name }) => ({ value: id, name }))} />
        )}
      </Loaded>
      {kind === 'git' ? <GitFields /> : <WebFields />}
      <Interval key={kind} value={kind === 'git' ? '5m' : '1h'} />
      {kind === 'git' && (
        <Notice>
          Whoever can write to the store can change that folder, and whoever can push can change the store. Use one that
          holds only notes.
        </Notice>
      )}
    </FormDialog>
  );
}

/** It waits for the list of secrets, since saving without that field would take the link's credentials away. */
export function EditDialog({ link }: { link: Link }): ReactNode {
  const [api, secrets, settings] = [useApi(), useSecrets(), linkSettingsOf(link)];
  function save(values: Values): Promise<Link> {
    const patch = Object.entries(settingsFrom(link.kind, values)).map(
      ([name, value]) => [name, value ?? null] as const,
    );
    return api.post(linkRoute(link), { interval: values.text('interval'), settings: Object.fromEntries(patch) });
  }
  return (
    <FormDialog
      title="Edit link"
      description="For another store, branch or folder, make a new link."
      action="Save"
      done="Saved the link"
      disabled={!secrets.isSuccess}
      onSubmit={save}
    >
      {settings?.kind === 'git' ? <GitFields settings={settings} /> : <WebFields settings={settings ?? undefined} />}
      <Interval value={link.interval} />
    </FormDialog>
  );
}

export function DeleteDialog({ link }: { link: Link }): ReactNode {
  const api = useApi();
  return (
    <Confirm
      title="Delete this link?"
      description="Syncing stops. Both sides keep what they have."
      action="Delete"
      onSubmit={() => api.delete(linkRoute(link))}
    />
  );
}

export function MassDeleteDialog({ link }: { link: Link }): ReactNode {
  const api = useApi();
  return (
    <Confirm
      title="Delete those memories too?"
      description="Many files are gone from the other side. This lets the next run delete their memories. Their history stays."
      action="Delete memories"
      done="The link will run now"
      onSubmit={() => api.post(`${linkRoute(link)}/sync`, { allow_mass_delete: true })}
    />
  );
}
