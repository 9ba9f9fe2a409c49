import type { ChangeEvent, ComponentProps, ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { Handoff } from '#libs/contract';
import { useApi } from '../api/hooks.js';
import { useProjects } from '../api/lookups.js';
import { usePaths, useWorkspace } from '../shell/viewer.js';
import { Button, Confirm, Form, Select, TextArea, toast, useDraft, useShow, type Values } from '../ui/index.js';
import type { Draft } from './draft.js';
import { RecipientFields, toRecipient } from './recipient-fields.js';

export function ComposeForm({ start, sessionId }: { start: Draft; sessionId?: string }): ReactNode {
  const [api, paths, navigate] = [useApi(), usePaths(), useNavigate()];
  const [kept, keep] = useDraft<Draft>(`handoff:${useWorkspace().id}:${sessionId ?? ''}`);
  const projects = (useProjects().data ?? []).map(({ id, name }) => ({ value: id, name }));
  const draft = kept ?? start;
  const field = (name: keyof Draft) => ({
    name,
    value: draft[name],
    onChange: ({ target }: ChangeEvent<{ value: string }>) => keep({ ...draft, [name]: target.value }),
  });

  async function send(values: Values): Promise<void> {
    const { id } = await api.post<Handoff>('/v1/handoffs', {
      ...toRecipient(draft),
      summary: draft.summary,
      next_steps: values.lines('steps'),
      open_questions: values.lines('questions'),
      files_touched: values.lines('files'),
      project_id: draft.project || undefined,
      from_session_id: sessionId,
    });
    keep(undefined);
    toast('The handoff is sent.');
    await navigate(paths.handoff(id), { replace: true });
  }
  return (
    <Form onSubmit={send} buttons={(busy) => <Buttons busy={busy} discard={kept && (() => keep(undefined))} />}>
      <RecipientFields address={draft} onChange={(changes) => keep({ ...draft, ...changes })} />
      {!sessionId && (
        <Select
          label="Project"
          hint="Their next session in it is given the handoff. With none, they accept it on purpose."
          options={[{ value: '', name: 'No project' }, ...projects]}
          {...field('project')}
        />
      )}
      <GrowingText
        label="Summary"
        hint="Markdown. Its first line is the title."
        required
        rows={9}
        {...field('summary')}
      />
      <GrowingText
        label="Next steps"
        hint="One on each line, as in the two lists below."
        rows={3}
        {...field('steps')}
      />
      <GrowingText label="Open questions" rows={2} {...field('questions')} />
      <GrowingText label="Files changed" rows={2} spellCheck={false} {...field('files')} />
    </Form>
  );
}

/** So that nothing of a baton is sent unseen, below the edge of its field. */
function GrowingText({ rows = 2, ...rest }: ComponentProps<typeof TextArea>): ReactNode {
  return <TextArea rows={rows} style={{ fieldSizing: 'content', minHeight: `${rows + 0.7}lh` }} {...rest} />;
}

function Buttons({ busy, discard }: { busy: boolean; discard?: () => void }): ReactNode {
  const show = useShow();
  const question = (
    <Confirm
      title="Discard this draft?"
      description="What you have typed is lost."
      action="Discard"
      onSubmit={() => Promise.resolve(discard?.())}
    />
  );
  return (
    <div className="row">
      <Button type="submit" variant="primary" busy={busy}>
        Send handoff
      </Button>
      {discard && (
        <>
          <Button onClick={() => show(question)}>Discard draft</Button>
          <small className="muted at-end">The draft is kept in this browser.</small>
        </>
      )}
    </div>
  );
}
