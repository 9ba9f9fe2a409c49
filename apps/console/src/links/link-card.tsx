import { GitBranch, Globe, Pause, Pencil, Play, RefreshCw, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link as RouterLink } from 'react-router';
import { linkRoute, linkSettingsOf, linkSourceOf, plural, type Link } from '#libs/contract';
import { useAction, useApi } from '../api/hooks.js';
import { usePaths, useViewer } from '../shell/viewer.js';
import { ActionsMenu, Badge, Button, Card, MenuItem, Time, useShow } from '../ui/index.js';
import { describePeriod } from '../workspace/period.js';
import { DeleteDialog, EditDialog } from './dialogs.js';
import styles from './links.module.css';
import { Outcome, Skipped } from './outcome.js';
import { useSync, type Reload, type Sync } from './use-sync.js';

const KINDS = { git: { icon: GitBranch, name: 'Git repository' }, web: { icon: Globe, name: 'Web documents' } };

function titleOf(link: Link): string {
  const source = linkSourceOf(link);
  return source ? source.replace(/^https:\/\//, '').replace(/^the /, 'The ') : KINDS[link.kind].name;
}

export function LinkCard({
  link,
  storeName,
  reload,
}: {
  link: Link;
  storeName: string | undefined;
  reload: Reload;
}): ReactNode {
  const { can } = useViewer();
  const { start, phase } = useSync(link, reload);
  const { icon: Icon } = KINDS[link.kind];
  const actions = (
    <>
      {can('memory.write') && link.state !== 'paused' && (
        <Button icon={RefreshCw} busy={phase === 'waiting' || phase === 'running'} onClick={start}>
          Sync now
        </Button>
      )}
      {can('workspace.administer') && <LinkMenu link={link} />}
    </>
  );
  return (
    <Card
      title={
        <span className={styles.title}>
          <Icon />
          <span>{titleOf(link)}</span>
        </span>
      }
      description={<Route link={link} storeName={storeName} />}
      actions={actions}
    >
      <Figures link={link} phase={phase} />
      <Outcome link={link} phase={phase} />
      <Skipped link={link} />
    </Card>
  );
}

function Route({ link, storeName = 'its store' }: { link: Link; storeName: string | undefined }): ReactNode {
  const store = <RouterLink to={usePaths().store(link.memory_store_id)}>{storeName}</RouterLink>;
  const settings = linkSettingsOf(link);
  return (
    <>
      {link.kind === 'git' ? 'Both ways with' : 'Read into'} {store} every{' '}
      {describePeriod(link.interval).replace(/^1 /, '')}
      {settings?.kind === 'git' && (
        <>
          {' '}
          · branch <code>{settings.branch}</code>
        </>
      )}
      {settings?.folder && (
        <>
          {' '}
          · folder <code>{settings.folder}</code>
        </>
      )}
    </>
  );
}

type Status = { link: Link; phase: Sync['phase'] };

function State({ link, phase }: Status): ReactNode {
  if (phase === 'running')
    return (
      <Badge tone="accent" live>
        Syncing
      </Badge>
    );
  if (phase === 'waiting') return <Badge tone="accent">Waiting for a worker</Badge>;
  if (link.state === 'paused') return <Badge>Paused</Badge>;
  return link.error ? <Badge tone="danger">Failing</Badge> : <Badge tone="success">Healthy</Badge>;
}

function Figures({ link, phase }: Status): ReactNode {
  const when = (at: string | null, otherwise: string): ReactNode => (at ? <Time at={at} /> : otherwise);
  const figures = {
    Status: (
      <span role="status">
        <State link={link} phase={phase} />
      </span>
    ),
    'Last run': when(link.last_run_at, 'Never'),
    'Last success': when(link.last_success_at, 'Never'),
    'Next run': when(link.next_run_at, 'None'),
    ...(link.kind === 'git' && {
      'To push': link.pending_changes > 0 ? plural(link.pending_changes, 'change') : 'Nothing',
    }),
  };
  return (
    <dl className={styles.figures}>
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

function LinkMenu({ link }: { link: Link }): ReactNode {
  const [api, show] = [useApi(), useShow()];
  const isPaused = link.state === 'paused';
  const toggle = useAction(() => api.post(linkRoute(link), { paused: !isPaused }));
  return (
    <ActionsMenu of={titleOf(link)}>
      <MenuItem icon={Pencil} onSelect={() => show(<EditDialog link={link} />)}>
        Edit
      </MenuItem>
      <MenuItem icon={isPaused ? Play : Pause} onSelect={() => toggle.mutate()}>
        {isPaused ? 'Resume' : 'Pause'}
      </MenuItem>
      <MenuItem icon={Trash2} danger onSelect={() => show(<DeleteDialog link={link} />)}>
        Delete
      </MenuItem>
    </ActionsMenu>
  );
}
