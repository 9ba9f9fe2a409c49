import { useMutation } from '@tanstack/react-query';
import { ArrowUp, Square } from 'lucide-react';
import type { ReactNode } from 'react';
import { newId, stateOf, type Call, type Session } from '#libs/contract';
import { useAction, useApi } from '../../api/hooks.js';
import { Button, Notice, Select, useDraft } from '../../ui/index.js';
import { apiPathOf } from '../session.js';
import styles from './chat.module.css';
import { answerTo, messageOf } from './inputs.js';
import { MessageBox } from './message-box.js';
import { APPROVAL_MODES, modelOf, modelOptions, modelValue, THINKING_LEVELS, useModels } from './settings.js';
import { useSend } from './use-send.js';

export const COMPOSER_ID = 'composer';

/** With its key, a message whose answer was lost can be sent again and is stored once. */
interface Draft {
  text: string;
  key: string;
}

interface ComposerProps {
  session: Session;
  /** What is typed answers this. */
  question: Call | undefined;
  onSent: () => void;
}

export function Composer({ session, question, onSent }: ComposerProps): ReactNode {
  const api = useApi();
  const [draft, setDraft] = useDraft<Draft>(`chat:${session.id}`);
  const interrupt = useSend(session);
  const send = useMutation({
    mutationFn: ({ text, key }: Draft) =>
      api.post(`${apiPathOf(session)}/events`, {
        events: [question ? answerTo(question, text) : messageOf(text, key)],
      }),
    onSuccess: () => {
      setDraft(undefined);
      onSent();
    },
  });
  const isInTurn = ['running', 'waiting'].includes(stateOf(session));
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (draft?.text.trim() && !send.isPending) send.mutate(draft);
      }}
    >
      {send.error && <Notice tone="danger">{send.error.message}</Notice>}
      <MessageBox
        id={COMPOSER_ID}
        aria-label="Message"
        placeholder={question ? 'Type your own answer' : 'Send a message'}
        value={draft?.text ?? ''}
        readOnly={send.isPending}
        onChange={({ target }) => setDraft(target.value ? { text: target.value, key: newId('request') } : undefined)}
      >
        <Settings session={session} />
        <div className={styles.buttons}>
          {isInTurn && (
            <Button
              icon={Square}
              busy={interrupt.isPending}
              onClick={() => interrupt.mutate({ type: 'user.interrupt' })}
            >
              Interrupt
            </Button>
          )}
          <Button type="submit" variant="primary" icon={ArrowUp} busy={send.isPending}>
            Send
          </Button>
        </div>
      </MessageBox>
    </form>
  );
}

/** Each holds from the session's next step on. */
function Settings({ session }: { session: Session }): ReactNode {
  const api = useApi();
  const change = useAction((fields: Partial<Session>) => api.post(apiPathOf(session), fields));
  const { model, thinking, approval_mode: mode } = { ...session, ...(change.isPending && change.variables) };
  const models = useModels(session.workspace_revision_id).data ?? (model ? [model] : []);
  return (
    <div className={styles.settings}>
      <Select
        bare
        label="Model"
        options={modelOptions(models)}
        value={model ? modelValue(model) : ''}
        onChange={({ target }) => change.mutate({ model: modelOf(target.value) })}
      />
      <Select
        bare
        label="Thinking"
        options={THINKING_LEVELS}
        value={thinking ?? 'off'}
        onChange={({ target }) => change.mutate({ thinking: target.value as Session['thinking'] })}
      />
      <Select
        bare
        label="Approval"
        options={APPROVAL_MODES}
        value={mode ?? ''}
        onChange={({ target }) => change.mutate({ approval_mode: target.value as Session['approval_mode'] })}
      />
    </div>
  );
}
