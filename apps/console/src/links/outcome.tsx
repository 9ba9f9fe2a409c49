import type { ReactNode } from 'react';
import { linkSecretsOf, plural, type Link } from '#libs/contract';
import { usePaths, useViewer } from '../shell/viewer.js';
import { Button, LinkButton, Notice, useShow } from '../ui/index.js';
import { MassDeleteDialog } from './dialogs.js';
import styles from './links.module.css';
import type { Sync } from './use-sync.js';

const ABOUT_SECRETS = ['secret_unavailable', 'credentials_refused', 'bad_list'];

/** Why the last run failed or, after "Sync now", that it did not. */
export function Outcome({ link, phase }: { link: Link; phase: Sync['phase'] }): ReactNode {
  const { error, skipped, pending_changes: pending } = link;
  if (error)
    return (
      <Notice tone="warning" action={<Cure link={link} code={error.code} />}>
        {error.message}
      </Notice>
    );
  if (phase !== 'ended') return null;
  return (
    <Notice tone="success">
      Synced{skipped.length > 0 && ', but for what is skipped'}.
      {pending > 0 && ` Still to push: ${plural(pending, 'change')}.`}
    </Notice>
  );
}

function Cure({ link, code }: { link: Link; code: string }): ReactNode {
  const [{ can }, show, paths] = [useViewer(), useShow(), usePaths()];
  if (!can('workspace.administer')) return null;
  if (code === 'mass_delete' && link.state !== 'paused')
    return <Button onClick={() => show(<MassDeleteDialog link={link} />)}>Allow it</Button>;
  const isAboutSecret = ABOUT_SECRETS.includes(code) && linkSecretsOf(link).length > 0;
  return isAboutSecret && <LinkButton to={`${paths.settings}/secrets`}>Open secrets</LinkButton>;
}

export function Skipped({ link: { skipped } }: { link: Link }): ReactNode {
  if (skipped.length === 0) return null;
  return (
    <details className={styles.skipped}>
      <summary>{plural(skipped.length, 'file')} skipped</summary>
      <ul>
        {skipped.map(({ path, message }) => (
          <li key={path}>
            <code>{path}</code> <span className="muted">{message}</span>
          </li>
        ))}
      </ul>
    </details>
  );
}
