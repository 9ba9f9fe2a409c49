import { MessagesSquare } from 'lucide-react';
import { useRef, type ReactNode, type Ref } from 'react';
import { Link, useSearchParams } from 'react-router';
import { usePaths } from '../../shell/viewer.js';
import { Empty, Failed, formatCount, Loading, Notice } from '../../ui/index.js';
import { Dock } from '../chat/dock.js';
import { useMayChange } from '../session.js';
import { Transcript, type TranscriptHandle } from '../transcript/transcript.js';
import { useLogView, useOpened } from './context.js';
import styles from './detail.module.css';

export function TranscriptTab(): ReactNode {
  const [{ session, log }, { isAway }, paths] = [useOpened(), useLogView(), usePaths()];
  const transcript = useRef<TranscriptHandle>(null);
  const isChat = useMayChange(session) && session.kind === 'hosted' && session.status !== 'terminated';
  const source = session.forked_from;
  return (
    <>
      {isAway && (
        <Notice tone="warning" banner>
          Reconnecting. Nothing will be missed.
        </Notice>
      )}
      {source && !source.copied && (
        <Notice banner>
          This goes on from{' '}
          <Link to={paths.session(source.session_id, source.seq ?? undefined)}>an earlier session</Link>.
        </Notice>
      )}
      <Events ref={transcript} />
      {isChat && <Dock session={session} rows={log.rows} onSent={() => transcript.current?.scrollToEnd()} />}
    </>
  );
}

function Events({ ref }: { ref: Ref<TranscriptHandle> }): ReactNode {
  const [{ session, log }, { rows, seq, isLoaded, error }, [params]] = [useOpened(), useLogView(), useSearchParams()];
  if (isLoaded && !error && rows.length > 0) {
    const marked = log.rows.indexOf(Number(params.get('seq')));
    return <Transcript {...{ ref, rows, marked }} owner={session.owner.email} />;
  }
  return (
    <div className={styles.waiting}>
      {error && <Failed error={error} />}
      {!error && isLoaded && <Empty icon={MessagesSquare} title="Nothing has been said yet" />}
      {!error && !isLoaded && <Loading />}
      {!error && !isLoaded && seq > 0 && (
        <p className="muted">
          Read {formatCount(seq)} of {formatCount(session.event_count)} events
        </p>
      )}
    </div>
  );
}
