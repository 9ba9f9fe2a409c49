import { Share2, Terminal } from 'lucide-react';
import type { ReactNode } from 'react';
import { Navigate, Outlet, useLocation, useParams } from 'react-router';
import type { Session } from '#libs/contract';
import { ApiError } from '../../api/client.js';
import { useGet } from '../../api/hooks.js';
import { useProjects } from '../../api/lookups.js';
import { pathsIn } from '../../paths.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import { Button, Failed, harnessName, Loading, Page, useShow } from '../../ui/index.js';
import { ResumeDialog } from '../actions/resume-dialog.js';
import { SessionMenu } from '../actions/session-menu.js';
import { ShareDialog } from '../actions/share-dialog.js';
import { useLog } from '../log/use-log.js';
import { apiPathOf, StandingBadge, titleOf, useMayChange } from '../session.js';
import type { Opened } from './context.js';
import styles from './detail.module.css';

const isRefusal = (error: Error | null): boolean => error instanceof ApiError && [403, 404, 410].includes(error.status);

export function SessionPage(): ReactNode {
  const { id = '' } = useParams();
  const [{ me, workspace }, paths, { search }] = [useViewer(), usePaths(), useLocation()];
  const { data: session, error, refetch } = useGet<Session>(apiPathOf({ id }));
  if (error && (!session || isRefusal(error))) {
    return (
      <Page title="Session" trail={[{ name: 'Sessions', to: paths.sessions }]}>
        <Failed error={error} retry={refetch} />
      </Page>
    );
  }
  if (!session) return <Loading />;
  const home = me.workspaces.find((one) => one.id === session.workspace_id);
  if (home && home.id !== workspace?.id) return <Navigate to={pathsIn(home.name).session(id) + search} replace />;
  return <OpenedSession key={session.id} session={session} reread={() => void refetch()} />;
}

function OpenedSession({ session, reread }: { session: Session; reread: () => void }): ReactNode {
  const paths = usePaths();
  const log = useLog(session, reread);
  const project = useProjects().data?.find(({ id }) => id === session.project_id);
  const about = [session.owner.email, harnessName(session.harness), project?.name, session.branch];
  const here = paths.session(session.id);
  return (
    <Page
      layout="fill"
      title={titleOf(session)}
      trail={[{ name: 'Sessions', to: paths.sessions }]}
      status={<StandingBadge session={session} />}
      description={<span className="truncate">{about.filter(Boolean).join(' · ')}</span>}
      actions={<Actions session={session} />}
      tabs={[
        { name: 'Transcript', to: here, end: true },
        { name: 'Was told', to: `${here}/told` },
        { name: 'Wrote', to: `${here}/wrote` },
        { name: 'Details', to: `${here}/details` },
      ]}
    >
      <Outlet context={{ session, log } satisfies Opened} />
    </Page>
  );
}

function Actions({ session }: { session: Session }): ReactNode {
  const [show, mayChange, { can }] = [useShow(), useMayChange(session), useViewer()];
  return (
    <>
      <div className={styles.shortcuts}>
        {can('session.use') && (
          <Button icon={Terminal} onClick={() => show(<ResumeDialog session={session} />)}>
            Resume in…
          </Button>
        )}
        {mayChange && (
          <Button icon={Share2} onClick={() => show(<ShareDialog session={session} />)}>
            Share
          </Button>
        )}
      </div>
      <SessionMenu session={session} />
    </>
  );
}
