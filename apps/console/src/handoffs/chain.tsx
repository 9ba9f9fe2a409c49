import { Forward, Lock, MessagesSquare, PenLine, type LucideIcon } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link } from 'react-router';
import { route, type Handoff, type HandoffChain, type Person, type Session } from '#libs/contract';
import { useGet } from '../api/hooks.js';
import { usePaths } from '../shell/viewer.js';
import { Card, harnessName, Loaded, Time } from '../ui/index.js';
import styles from './handoffs.module.css';
import { STATES } from './standing.js';

const REFRESH_MS = 5000;

export function Chain({ id }: { id: string }): ReactNode {
  const chain = useGet<HandoffChain>(route`/v1/handoffs/${id}/chain`, undefined, { every: REFRESH_MS });
  return (
    <Card title="Chain of sessions">
      <Loaded query={chain}>
        {({ handoffs, sessions, has_more: hasMore }) => (
          <>
            <ol className={styles.chain}>
              {handoffs.map((handoff, index) => (
                <Fragment key={handoff.id}>
                  {index === 0 && <Source handoff={handoff} sessions={sessions} />}
                  <Passage handoff={handoff} isCurrent={handoff.id === id} />
                  {handoff.accepted_by_user && (
                    <Holder id={handoff.accepted_by_session_id} owner={handoff.accepted_by_user} sessions={sessions} />
                  )}
                </Fragment>
              ))}
            </ol>
            {hasMore && <small className="muted">It goes on. Open a handoff at either end for more.</small>}
          </>
        )}
      </Loaded>
    </Card>
  );
}

function Stop({ icon: Icon, note, children }: { icon: LucideIcon; note: string; children: ReactNode }): ReactNode {
  return (
    <li className={styles.stop}>
      <Icon />
      <div>
        {children}
        <small className="muted truncate">{note}</small>
      </div>
    </li>
  );
}

function Source({ handoff, sessions }: { handoff: Handoff; sessions: Session[] }): ReactNode {
  const { from_session_id: id, from_user: owner, from_harness: harness } = handoff;
  if (id || harness) return <Holder {...{ id, owner, sessions }} />;
  return (
    <Stop icon={PenLine} note={owner.email}>
      Written outside a session
    </Stop>
  );
}

function Holder({ id, owner, sessions }: { id: string | null; owner: Person; sessions: Session[] }): ReactNode {
  const paths = usePaths();
  const session = sessions.find((one) => one.id === id);
  if (!session) {
    return (
      <Stop icon={id ? Lock : MessagesSquare} note={owner.email}>
        {id ? 'A private session' : 'A deleted session'}
      </Stop>
    );
  }
  return (
    <Stop icon={MessagesSquare} note={`${owner.email} · ${harnessName(session.harness)}`}>
      <Link to={paths.session(session.id)}>{session.title ?? 'Untitled session'}</Link>
    </Stop>
  );
}

function Passage({ handoff, isCurrent }: { handoff: Handoff; isCurrent: boolean }): ReactNode {
  const paths = usePaths();
  const { id, state, automatic, accepted_at: acceptedAt, to_user_email: to } = handoff;
  const standing = state === 'open' ? `waits for ${to ?? 'anyone'}` : STATES[state].name.toLowerCase();
  return (
    <li className={styles.passage} aria-current={isCurrent ? 'step' : undefined}>
      <Forward />
      <small>
        {isCurrent ? (
          <strong>This handoff</strong>
        ) : (
          <Link to={paths.handoff(id)}>{automatic ? 'Baton' : 'Handoff'}</Link>
        )}{' '}
        {standing} {acceptedAt && <Time at={acceptedAt} />}
      </small>
    </li>
  );
}
