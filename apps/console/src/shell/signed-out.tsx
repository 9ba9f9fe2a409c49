import { AlertDialog } from 'radix-ui';
import type { ReactNode } from 'react';
import dialog from '../ui/dialog.module.css';
import { ExternalButton } from '../ui/index.js';
import logo from './logo.svg';
import styles from './shell.module.css';
import { signInUrl } from './sign-in.js';

/** It waits for a click, so that someone who has just signed out is not sent to the provider and straight back in. */
export function SignedOut(): ReactNode {
  return (
    <main className={styles.alone}>
      <img src={logo} alt="Carryover" width={44} height={44} />
      <h1>You are signed out</h1>
      <p>Carryover keeps what your team’s agents know and were doing.</p>
      <ExternalButton variant="primary" href={signInUrl()}>
        Sign in
      </ExternalButton>
    </main>
  );
}

export function Unreachable({ error }: { error: Error }): ReactNode {
  return (
    <main className={styles.alone}>
      <img src={logo} alt="Carryover" width={44} height={44} />
      <h1>The console cannot start</h1>
      <p role="alert">{error.message} This page keeps trying.</p>
    </main>
  );
}

/** Lies over the page, and goes by itself once this browser is signed in again. */
export function SignInEnded(): ReactNode {
  return (
    <AlertDialog.Root open>
      <AlertDialog.Portal>
        <AlertDialog.Overlay className={dialog.veil}>
          <AlertDialog.Content className={dialog.dialog}>
            <AlertDialog.Title>Your sign-in has ended</AlertDialog.Title>
            <AlertDialog.Description className="muted">
              Sign in again to come back to this page. Your drafts are kept.
            </AlertDialog.Description>
            <div className={dialog.buttons}>
              <ExternalButton href="/auth/login" target="_blank">
                Use a new tab
              </ExternalButton>
              <AlertDialog.Cancel asChild>
                <ExternalButton variant="primary" href={signInUrl()}>
                  Sign in
                </ExternalButton>
              </AlertDialog.Cancel>
            </div>
          </AlertDialog.Content>
        </AlertDialog.Overlay>
      </AlertDialog.Portal>
    </AlertDialog.Root>
  );
}
