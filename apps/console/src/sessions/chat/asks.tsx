// What a turn waits for from the person.
import { MessageCircleQuestion, ShieldQuestion } from 'lucide-react';
import { useLayoutEffect, useRef, useState, type MouseEvent, type ReactNode } from 'react';
import type { Call, Session } from '#libs/contract';
import { Markdown } from '../../content/markdown.js';
import { Button, TextField } from '../../ui/index.js';
import { CallInput } from '../transcript/call-input.js';
import styles from './chat.module.css';
import { COMPOSER_ID } from './composer.js';
import { answerTo } from './inputs.js';
import { useSend } from './use-send.js';

const LONGEST_REASON = 4000;

interface AskProps {
  session: Session;
  call: Call;
}

/** The button that was pressed is about to go, and would take the focus with it. */
const focusComposer = (): void => {
  if (!matchMedia('(pointer: coarse)').matches) document.getElementById(COMPOSER_ID)?.focus();
};

export function Approval({ session, call, more }: AskProps & { more: number }): ReactNode {
  const send = useSend(session);
  const [reason, setReason] = useState('');
  function decide(result: 'allow' | 'deny', { detail: clicks }: MouseEvent): void {
    // The second half of a double click would land on the next call.
    if (clicks > 1) return;
    const message = (result === 'deny' && reason.trim()) || undefined;
    send.mutate({ type: 'user.tool_confirmation', tool_use_id: call.id, result, deny_message: message });
    focusComposer();
  }
  return (
    <section aria-label="Approval" className={styles.ask} data-tone="warning">
      <h2 aria-live="polite">
        <ShieldQuestion /> Allow this {call.name} call?
        {more > 0 && <small className="muted at-end">{more} more after this</small>}
      </h2>
      <Subject call={call} />
      <div className={styles.decision}>
        <TextField
          bare
          label="Why not"
          placeholder="If not, say why"
          maxLength={LONGEST_REASON}
          value={reason}
          onChange={({ target }) => setReason(target.value)}
        />
        <Button disabled={send.isPending} onClick={(event) => decide('deny', event)}>
          Deny
        </Button>
        <Button variant="primary" disabled={send.isPending} onClick={(event) => decide('allow', event)}>
          Allow
        </Button>
      </div>
    </section>
  );
}

/** Blank lines could push the part that matters out of view, and a scroll bar is easily missed. */
function Subject({ call }: { call: Call }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const [goesOn, setGoesOn] = useState(false);
  useLayoutEffect(() => {
    if (box.current) setGoesOn(box.current.scrollHeight > box.current.clientHeight);
  }, []);
  return (
    <>
      <div ref={box} className={styles.subject} tabIndex={0}>
        <CallInput call={call} whole />
      </div>
      {goesOn && <small className={styles.goesOn}>It is longer than this box. Scroll to read all of it.</small>}
    </>
  );
}

export function Question({ session, call }: AskProps): ReactNode {
  const send = useSend(session);
  const { question, options } = call.input;
  const answers = Array.isArray(options) ? options.map(String) : [];
  function answer(text: string): void {
    send.mutate(answerTo(call, text));
    focusComposer();
  }
  return (
    <section aria-label="Question" className={styles.ask} data-tone="accent">
      <h2>
        <MessageCircleQuestion /> The agent asks
      </h2>
      <div className={styles.question} tabIndex={0}>
        <Markdown>{String(question)}</Markdown>
        <div className="row">
          {answers.map((text, index) => (
            <Button key={index} busy={send.isPending} onClick={() => answer(text)}>
              {text}
            </Button>
          ))}
        </div>
      </div>
    </section>
  );
}
