import { useMemo, useState, type ReactNode } from 'react';
import { Link } from 'react-router';
import { shortId, type Revision } from '#libs/contract';
import { diffDescriptors, type Problem } from '#libs/descriptor';
import { Editor } from '../../content/editor.js';
import { usePaths } from '../../shell/viewer.js';
import { Badge, Button, Card, Confirm, Loaded, Time, toast, useDraft, useSettled, useShow } from '../../ui/index.js';
import { useActiveRevision } from '../queries.js';
import { Clash } from './clash.js';
import styles from './descriptor.module.css';
import { diagnosticsOf, draftOf, read, type Draft } from './draft.js';
import { PublishDialog } from './publish-dialog.js';
import { Verdict } from './verdict.js';

export function DescriptorTab(): ReactNode {
  return <Loaded query={useActiveRevision()}>{(active) => <DescriptorEditor active={active} />}</Loaded>;
}

/** The reading of a text once its typing has paused, with what the server has held against that same text. */
function useChecked(typed: string) {
  const text = useSettled(typed, 250);
  const [refusal, refuse] = useState<{ text: string; problems: Problem[] }>();
  const checked = useMemo(() => {
    const reading = refusal?.text === text ? refusal : read(text);
    const problems = 'problems' in reading ? reading.problems : [];
    const descriptor = 'descriptor' in reading ? reading.descriptor : undefined;
    return { problems, descriptor, diagnostics: diagnosticsOf(text, problems) };
  }, [text, refusal]);
  return { ...checked, refuse };
}

function DescriptorEditor({ active }: { active: Revision }): ReactNode {
  const show = useShow();
  const [kept, keep] = useDraft<Draft>(`descriptor:${active.workspace_id}`);
  const draft = kept ?? draftOf(active);
  const { problems, descriptor, diagnostics, refuse } = useChecked(draft.text);
  const changes = descriptor && kept ? diffDescriptors(active.descriptor, descriptor) : [];
  const isBehind = draft.base.id !== active.id;

  function review(): void {
    const reading = read(draft.text);
    if ('problems' in reading || isBehind) return;
    if (diffDescriptors(active.descriptor, reading.descriptor).length === 0)
      return toast('There is nothing new to publish');
    const onRefused = (found: Problem[]): void => refuse({ text: draft.text, problems: found });
    show(
      <PublishDialog reading={reading} base={draft.base} onPublished={() => keep(undefined)} onRefused={onRefused} />,
    );
  }
  const discard = (
    <Confirm
      title="Discard the draft?"
      description="The editor goes back to the active revision."
      action="Discard"
      onSubmit={async () => keep(undefined)}
    />
  );
  const actions = (
    <>
      {kept && <Button onClick={() => show(discard)}>Discard</Button>}
      <Button variant="primary" disabled={!kept || isBehind || problems.length > 0} onClick={review}>
        Review and publish
      </Button>
    </>
  );
  return (
    <>
      {isBehind && <Clash draft={draft} active={active} onChoose={keep} />}
      <Card
        flush
        title={<>Descriptor {kept && <Badge tone="warning">Draft</Badge>}</>}
        description={<Origin {...active} />}
        actions={actions}
      >
        <div className={styles.split}>
          <Editor
            label="Descriptor as YAML"
            language="yaml"
            value={draft.text}
            problems={diagnostics}
            onChange={(text) => keep(text === draftOf(draft.base).text ? undefined : { ...draft, text })}
            onSave={review}
          />
          <Verdict problems={problems} changes={changes} />
        </div>
      </Card>
    </>
  );
}

function Origin({ id, activated_at, activated_by: by }: Revision): ReactNode {
  return (
    <>
      Revision <Link to={usePaths().revision(id)}>{shortId(id)}</Link> became active <Time at={activated_at} />
      {by && `, by ${by.email}`}.
    </>
  );
}
