import { Menu as MenuIcon } from 'lucide-react';
import { Dialog } from 'radix-ui';
import { useEffect, useMemo, useState, type ReactNode } from 'react';
import { Outlet, ScrollRestoration, useLocation, useNavigation, useParams } from 'react-router';
import type { Me } from '#libs/contract';
import { Api } from '../api/client.js';
import { SearchKey } from '../search/search-key.js';
import { Dialogs, IconButton, Loading, Notice, Toasts } from '../ui/index.js';
import { stored } from '../ui/storage.js';
import { findWorkspace } from './in-workspace.js';
import styles from './shell.module.css';
import { Sidebar } from './sidebar.js';
import { checkSignIn, useSignIn } from './sign-in.js';
import { SignedOut, SignInEnded, Unreachable } from './signed-out.js';
import { ViewerContext, type Viewer } from './viewer.js';

export function Shell(): ReactNode {
  const { me, trouble, error } = useSignIn();
  if (!me) {
    if (trouble === 'signed out') return <SignedOut />;
    return error ? <Unreachable error={error} /> : <Loading />;
  }
  return (
    <ViewerProvider me={me}>
      <Frame>
        {trouble === 'unreachable' && (
          <Notice tone="danger" banner>
            The server cannot be reached. This page catches up when it is back.
          </Notice>
        )}
        {me.maintenance && (
          <Notice tone="warning" banner>
            The server is under maintenance. Running sessions go on, but none can be started or resumed.
          </Notice>
        )}
      </Frame>
      {trouble === 'signed out' && <SignInEnded />}
    </ViewerProvider>
  );
}

function ViewerProvider({ me, children }: { me: Me; children: ReactNode }): ReactNode {
  const { workspace: named } = useParams();
  const workspace = findWorkspace(me, named) ?? findWorkspace(me, stored.get('workspace')) ?? me.workspaces[0];
  const id = workspace?.id;
  useEffect(() => stored.set('workspace', id), [id]);

  const api = useMemo(() => new Api(id, checkSignIn), [id]);
  const viewer = useMemo<Viewer>(
    () => ({ me, workspace, api, can: (permission) => me.permissions.includes(permission) }),
    [me, workspace, api],
  );
  return <ViewerContext value={viewer}>{children}</ViewerContext>;
}

function Frame({ children: banners }: { children: ReactNode }): ReactNode {
  const isLoading = useNavigation().state === 'loading';
  return (
    <Dialogs>
      <SearchKey>
        <a className={styles.skip} href="#main">
          Skip to the content
        </a>
        <div className={styles.frame} data-loading={isLoading || undefined}>
          <aside className={styles.side}>
            <Sidebar />
          </aside>
          <Drawer />
          <main id="main" tabIndex={-1} className={styles.main}>
            {banners}
            <Outlet />
          </main>
        </div>
        <Toasts />
        <ScrollRestoration />
      </SearchKey>
    </Dialogs>
  );
}

/** Where there is no room for the sidebar. */
function Drawer(): ReactNode {
  const { key } = useLocation();
  const [openAt, setOpenAt] = useState<string>();
  return (
    <Dialog.Root open={openAt === key} onOpenChange={(open) => setOpenAt(open ? key : undefined)}>
      <header className={styles.bar}>
        <Dialog.Trigger asChild>
          <IconButton icon={MenuIcon} label="Menu" />
        </Dialog.Trigger>
        Carryover
      </header>
      <Dialog.Portal>
        <Dialog.Overlay className={styles.veil} />
        <Dialog.Content className={styles.drawer} aria-describedby={undefined}>
          <Dialog.Title className="visually-hidden">Menu</Dialog.Title>
          <Sidebar />
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
