import { X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { Session, SessionShares } from '#libs/contract';
import { useAction, useApi, useGet } from '../../api/hooks.js';
import { useColleagues } from '../../api/lookups.js';
import { usePaths, useWorkspace } from '../../shell/viewer.js';
import { Button, Command, Dialog, Form, IconButton, Loaded, Select, Who } from '../../ui/index.js';
import { apiPathOf } from '../session.js';
import styles from './share-dialog.module.css';

const WORKSPACE = 'workspace';

interface Props {
  session: Session;
  shares: SessionShares;
}

export function ShareDialog({ session }: { session: Session }): ReactNode {
  const query = useGet<SessionShares>(`${apiPathOf(session)}/shares`);
  return (
    <Dialog
      title="Share this session"
      description="They can read it, follow it as it goes on and resume a copy, but not change it."
    >
      <Loaded query={query}>
        {(shares) => (
          <>
            <AddReader {...{ session, shares }} />
            <Readers {...{ session, shares }} />
          </>
        )}
      </Loaded>
      <Command>{location.origin + usePaths().session(session.id)}</Command>
    </Dialog>
  );
}

function AddReader({ session, shares }: Props): ReactNode {
  const [api, workspace, colleagues] = [useApi(), useWorkspace(), useColleagues().data ?? []];
  const readers = new Set([session.owner, ...shares.users].map(({ id }) => id));
  const options = [
    { value: '', name: 'Choose…' },
    ...(shares.workspace ? [] : [{ value: WORKSPACE, name: `Everyone in ${workspace.name}` }]),
    ...colleagues.filter(({ id }) => !readers.has(id)).map(({ id, email }) => ({ value: id, name: email })),
  ];
  const [reader, setReader] = useState('');
  async function share(): Promise<void> {
    if (!reader) throw new Error('Choose whom to share it with.');
    await api.post(`${apiPathOf(session)}/share`, { with_user: reader === WORKSPACE ? null : reader });
    setReader('');
  }
  return (
    <Form onSubmit={share} buttons={() => null}>
      <div className={styles.adding}>
        <Select
          label="Share with"
          options={options}
          value={reader}
          onChange={({ target }) => setReader(target.value)}
        />
        <Button type="submit" variant="primary">
          Share
        </Button>
      </div>
    </Form>
  );
}

function Readers({ session, shares }: Props): ReactNode {
  const [api, workspace] = [useApi(), useWorkspace()];
  const unshare = useAction((reader: string | null) =>
    api.post(`${apiPathOf(session)}/unshare`, { with_user: reader }),
  );
  const readers = [...(shares.workspace ? [{ id: null, email: 'everyone' }] : []), ...shares.users];
  if (readers.length === 0)
    return <p className="muted">It is private. An admin who reads it is put in the audit log.</p>;
  return (
    <ul aria-label="Shared with">
      {readers.map(({ id, email }) => (
        <li key={id} className="row">
          {id ? <Who email={email} /> : `Everyone in ${workspace.name}`}
          <span className="at-end">
            <IconButton icon={X} label={`Stop sharing with ${email}`} onClick={() => unshare.mutate(id)} />
          </span>
        </li>
      ))}
    </ul>
  );
}
