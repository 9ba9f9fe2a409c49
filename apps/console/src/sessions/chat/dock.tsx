import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { stateOf, type Call, type Session } from '#libs/contract';
import { useAction, useApi } from '../../api/hooks.js';
import { Button, Notice } from '../../ui/index.js';
import type { RowList } from '../log/row-list.js';
import { apiPathOf } from '../session.js';
import { Approval, Question } from './asks.js';
import styles from './chat.module.css';
import { Composer } from './composer.js';
import { NoRunner, useWorkStats } from './runner-notice.js';

type Need = Session['waiting_for'][number]['needs'];

interface DockProps {
  session: Session;
  rows: RowList;
  onSent: () => void;
}

/** The log can be ahead of the session as it was last read, so it has the last word on what is settled. */
function callsNeeding(need: Need, session: Session, rows: RowList): Call[] {
  return session.waiting_for.flatMap(({ event_id: id, needs }) => {
    const row = needs === need ? rows.findCall(id) : undefined;
    return row && !row.outcome && !(need === 'confirmation' && row.decision) ? [row.call] : [];
  });
}

/** Under a hosted session's transcript, for its owner. */
export function Dock({ session, rows, onSent }: DockProps): ReactNode {
  const [approval, ...later] = callsNeeding('confirmation', session, rows);
  const [question] = callsNeeding('answer', session, rows);
  const running = callsNeeding('result', session, rows);
  const custom = running.find(({ type }) => type === 'agent.custom_tool_use');
  return (
    <div className={styles.dock}>
      {session.state !== 'open' && <Ended session={session} />}
      {running.some(({ type }) => type === 'agent.tool_use') && <AwaitedRunner session={session} />}
      {custom && <Notice>It waits for the agent’s own program to run {custom.name}.</Notice>}
      {approval && <Approval key={approval.id} session={session} call={approval} more={later.length} />}
      {question && !approval && <Question key={question.id} session={session} call={question} />}
      <div role="status" className={styles.working}>
        {stateOf(session) === 'running' && 'Working…'}
      </div>
      <Composer session={session} question={approval ? undefined : question} onSent={onSent} />
    </div>
  );
}

function Ended({ session }: { session: Session }): ReactNode {
  const api = useApi();
  const resume = useAction(() => api.post(`${apiPathOf(session)}/resume`));
  const hasFailed = session.state === 'failed';
  const action = (
    <Button icon={Play} busy={resume.isPending} onClick={() => resume.mutate()}>
      Resume
    </Button>
  );
  return (
    <Notice tone={hasFailed ? 'warning' : 'neutral'} action={action}>
      {hasFailed
        ? 'This session has failed. Resuming tries its turn again.'
        : 'This session is closed. A message resumes it too.'}
    </Notice>
  );
}

function AwaitedRunner({ session }: { session: Session }): ReactNode {
  const api = useApi();
  const environment = session.environment_id ?? 'default';
  const stats = useWorkStats(environment);
  const move = useAction(() => api.post(`${apiPathOf(session)}/resume`, { take_over: true }));
  if (!stats || stats.depth === 0) return null;
  if (session.runner_id) {
    const action = (
      <Button busy={move.isPending} onClick={() => move.mutate()}>
        Use any runner
      </Button>
    );
    return (
      <Notice tone="warning" action={action}>
        It waits for the one runner that it is tied to, such as that of a terminal chat.
      </Notice>
    );
  }
  return (
    stats.workers_polling === 0 && (
      <NoRunner environment={environment} folder={session.workdir}>
        The call waits until you start one:
      </NoRunner>
    )
  );
}
