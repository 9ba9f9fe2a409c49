import { BookOpen, Brain, FoldVertical, Forward, Info } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { Link } from 'react-router';
import { route, type Handoff } from '#libs/contract';
import { useGet } from '../../api/hooks.js';
import { Markdown } from '../../content/markdown.js';
import { usePaths } from '../../shell/viewer.js';
import { Notice, Time, Who } from '../../ui/index.js';
import type { Aside, Handed, Place, Remark, Row, Said } from '../log/rows.js';
import { CallRow } from './call-row.js';
import { Clipped } from './clipped.js';
import { Fold } from './fold.js';
import styles from './rows.module.css';

const ASIDE_ICONS = { thinking: Brain, briefing: BookOpen, summary: FoldVertical, note: Info };
const MESSAGE_LINES = 120;

const markdown = (text: string): ReactNode => <Markdown>{text}</Markdown>;

interface RowProps {
  row: Row;
  owner: string;
  isMarked: boolean;
}

export const RowView = memo(function RowView({ row, owner, isMarked }: RowProps): ReactNode {
  return (
    <div
      className={styles.row}
      data-kind={row.kind}
      data-seq={row.seq}
      data-subagent={row.isSubagent || undefined}
      aria-current={isMarked || undefined}
    >
      {row.kind === 'prompt' && <Prompt row={row} owner={owner} />}
      {row.kind === 'reply' && (
        <Clipped id={row.id} text={row.text} lines={MESSAGE_LINES}>
          {markdown}
        </Clipped>
      )}
      {row.kind === 'call' && <CallRow row={row} beginsOpen={isMarked} />}
      {row.kind === 'aside' && <AsideRow row={row} beginsOpen={isMarked} />}
      {row.kind === 'remark' && <RemarkRow {...row} />}
      {row.kind === 'handoff' && <HandoffLine {...row} />}
    </div>
  );
});

function Prompt({ row, owner }: { row: Place & Said; owner: string }): ReactNode {
  return (
    <div className={styles.prompt}>
      <div className={styles.byline}>
        {row.isSubagent ? 'A subagent’s task' : <Who email={owner} />}
        <Link to={{ search: `?seq=${row.seq}` }} replace preventScrollReset>
          {row.at && <Time at={row.at} />}
        </Link>
      </div>
      <Clipped id={row.id} text={row.text} lines={30}>
        {(text) => <p>{text}</p>}
      </Clipped>
    </div>
  );
}

function AsideRow({
  row: { id, about, title, text },
  beginsOpen,
}: {
  row: Place & Aside;
  beginsOpen: boolean;
}): ReactNode {
  const gist = about === 'briefing' ? 'What it was told at the start' : text.slice(0, 200).replaceAll('**', '');
  return (
    <Fold icon={ASIDE_ICONS[about]} {...{ id, title, gist, beginsOpen }}>
      <div className={styles.prose}>
        <Clipped id={id} text={text} lines={MESSAGE_LINES}>
          {about === 'note' ? undefined : markdown}
        </Clipped>
      </div>
    </Fold>
  );
}

function RemarkRow({ tone, text }: Remark): ReactNode {
  if (tone === 'danger') return <Notice tone="danger">{text}</Notice>;
  return (
    <p className={styles.remark} data-tone={tone}>
      {text}
    </p>
  );
}

/** A reader of a shared session may not be allowed to see its handoff, which then has no name. */
export function HandoffLine({ text, handoffId }: Handed): ReactNode {
  const paths = usePaths();
  const { data: handoff } = useGet<Handoff>(route`/v1/handoffs/${handoffId}`);
  return (
    <p className={styles.handoff}>
      <Forward />
      <span>
        {text}
        {handoff && (
          <>
            {' '}
            from {handoff.from_user.email}: <Link to={paths.handoff(handoff.id)}>{handoff.title}</Link>
          </>
        )}
      </span>
    </p>
  );
}
