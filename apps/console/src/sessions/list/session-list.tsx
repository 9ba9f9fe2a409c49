import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { plural, stateOf, type Session } from '#libs/contract';
import { useProjects } from '../../api/lookups.js';
import { usePaths } from '../../shell/viewer.js';
import { Card, harnessName, Time, Who } from '../../ui/index.js';
import { SessionMenu } from '../actions/session-menu.js';
import { StandingBadge, titleOf } from '../session.js';
import { groupSessions } from './groups.js';
import styles from './list.module.css';

export function SessionList({ sessions, by }: { sessions: Session[]; by: string }): ReactNode {
  const projects = new Map(useProjects().data?.map(({ id, name }) => [id, name]));
  return (
    <Card flush>
      {groupSessions(sessions, by, projects).map(([heading, members]) => (
        <div key={heading} className={styles.group}>
          <h2>{heading}</h2>
          <ul aria-label={heading}>
            {members.map((session) => (
              <SessionRow key={session.id} session={session} project={projects.get(session.project_id)} />
            ))}
          </ul>
        </div>
      ))}
    </Card>
  );
}

function SessionRow({ session, project }: { session: Session; project: string | undefined }): ReactNode {
  const about = [project, session.branch, session.group, plural(session.prompt_count, 'prompt')];
  return (
    <li className={styles.session}>
      <div className={styles.name}>
        <div>
          <Link to={usePaths().session(session.id)} className="truncate">
            {titleOf(session)}
          </Link>
          {stateOf(session) !== 'closed' && <StandingBadge session={session} />}
        </div>
        <small className="muted truncate">{about.filter(Boolean).join(' · ')}</small>
      </div>
      <div className={styles.facts}>
        <span className="nowrap">{harnessName(session.harness)}</span>
        <Who email={session.owner.email} />
        <Time at={session.created_at} />
      </div>
      <SessionMenu session={session} />
    </li>
  );
}
