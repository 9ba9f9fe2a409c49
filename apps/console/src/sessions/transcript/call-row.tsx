import { FilePen, ListChecks, MessageCircleQuestion, SquareTerminal, Wrench } from 'lucide-react';
import type { ReactNode } from 'react';
import { cleanText } from '#libs/redaction';
import { Badge } from '../../ui/index.js';
import type { Called } from '../log/rows.js';
import { CallInput } from './call-input.js';
import { viewOf } from './call-view.js';
import type { Change } from './changes.js';
import { Clipped } from './clipped.js';
import { Fold } from './fold.js';
import styles from './rows.module.css';

const ICONS = { run: SquareTerminal, edit: FilePen, plan: ListChecks, ask: MessageCircleQuestion, other: Wrench };

export function CallRow({ row, beginsOpen }: { row: Called; beginsOpen: boolean }): ReactNode {
  const { call, outcome } = row;
  const { kind, name, gist, change } = viewOf(call);
  const answer = kind === 'ask' && outcome && !outcome.failed && outcome.text;
  const marks = (
    <>
      {change && <LineCounts change={change} />} <Verdict {...row} />
    </>
  );
  return (
    <>
      <Fold
        id={call.id}
        icon={ICONS[kind]}
        title={kind === 'ask' ? 'Question' : name}
        gist={kind === 'ask' ? gist : <code>{gist}</code>}
        {...{ marks, beginsOpen }}
      >
        <CallInput call={call} />
        {outcome && (outcome.text || !change) && (
          <div className={styles.output} data-failed={outcome.failed || undefined}>
            <Clipped id={`${call.id}:output`} text={cleanText(outcome.text) || 'No output.'} />
          </div>
        )}
      </Fold>
      {answer && <p className={styles.answer}>{answer}</p>}
    </>
  );
}

function LineCounts({ change }: { change: Change }): ReactNode {
  const lines = change.hunks.flatMap((hunk) => hunk.lines);
  const count = (sign: string): number => lines.filter((line) => line.startsWith(sign)).length;
  return (
    <code className={styles.counts}>
      <span data-tone="success">+{count('+')}</span> <span data-tone="danger">−{count('-')}</span>
    </code>
  );
}

function Verdict({ call, outcome, decision }: Called): ReactNode {
  if (decision === 'deny' || call.evaluated_permission === 'deny') return <Badge tone="warning">Denied</Badge>;
  if (outcome?.instead === 'not_run') return <Badge>Not run</Badge>;
  if (outcome?.instead === 'unknown') return <Badge tone="warning">Outcome unknown</Badge>;
  if (outcome?.failed) return <Badge tone="danger">Failed</Badge>;
  if (!outcome && call.evaluated_permission === 'ask' && !decision) return <Badge tone="warning">Needs approval</Badge>;
  return outcome ? null : <Badge>{viewOf(call).kind === 'ask' ? 'No answer yet' : 'No result yet'}</Badge>;
}
