import { Cpu, Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import type { CatalogEntry, Session } from '#libs/contract';
import { useApi } from '../../api/hooks.js';
import { useProjects } from '../../api/lookups.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import {
  Button,
  Card,
  Empty,
  Form,
  LinkButton,
  Loaded,
  Notice,
  Page,
  Select,
  useDraft,
  type Values,
} from '../../ui/index.js';
import styles from './chat.module.css';
import { messageOf } from './inputs.js';
import { MessageBox } from './message-box.js';
import { PlacementFields, placementOf } from './placement.js';
import { APPROVAL_MODES, modelOf, modelOptions, modelValue, THINKING_LEVELS, useModels } from './settings.js';

const AS_THE_WORKSPACE = { value: '', name: 'The workspace’s default' };

export function NewSessionPage(): ReactNode {
  const trail = [{ name: 'Sessions', to: usePaths().sessions }];
  return (
    <Page
      layout="narrow"
      title="New session"
      trail={trail}
      description="Carryover calls the model. A runner on your own machine executes its tools."
    >
      {useViewer().can('session.use') ? <WithModels /> : <Empty icon={Lock} title="A viewer cannot start sessions" />}
    </Page>
  );
}

function WithModels(): ReactNode {
  const isAdmin = useViewer().can('workspace.administer');
  const settings = <LinkButton to={usePaths().settings}>Open the settings</LinkButton>;
  const empty = (
    <Empty icon={Cpu} title="This workspace has no model" action={isAdmin && settings}>
      A hosted session needs one. {isAdmin ? 'Add it' : 'An admin can add it'} under <code>models</code> in the
      workspace’s descriptor.
    </Empty>
  );
  return (
    <Loaded query={useModels()} empty={empty}>
      {(models) => <NewSessionForm models={models} />}
    </Loaded>
  );
}

function NewSessionForm({ models }: { models: CatalogEntry[] }): ReactNode {
  const [api, navigate, paths, { me }, projects] = [useApi(), useNavigate(), usePaths(), useViewer(), useProjects()];
  const [draft = '', setDraft] = useDraft<string>(`chat:new:${api.workspaceId}`);
  const usual = models.find((model) => model.is_default);
  async function start(values: Values): Promise<void> {
    const { id } = await api.post<Session>('/v1/sessions', {
      ...placementOf(values, projects.data ?? []),
      model: modelOf(values.text('model')),
      thinking: values.optional('thinking'),
      approval_mode: values.optional('approval'),
      initial_events: draft.trim() ? [messageOf(draft)] : [],
    });
    setDraft(undefined);
    await navigate(paths.session(id));
  }
  const buttons = (busy: boolean): ReactNode => (
    <div>
      <Button type="submit" variant="primary" busy={busy} disabled={Boolean(me.maintenance)}>
        Start the session
      </Button>
    </div>
  );
  return (
    <Form onSubmit={start} buttons={buttons}>
      <MessageBox
        aria-label="First message"
        placeholder="What should the agent do?"
        required
        autoFocus
        data-tall
        value={draft}
        onChange={({ target }) => setDraft(target.value || undefined)}
      />
      <div className={styles.fields}>
        <Select label="Model" name="model" options={modelOptions(models)} defaultValue={usual && modelValue(usual)} />
        <Select label="Thinking" name="thinking" options={[AS_THE_WORKSPACE, ...THINKING_LEVELS]} />
        <Select label="Approval" name="approval" options={[AS_THE_WORKSPACE, ...APPROVAL_MODES]} />
      </div>
      <Card title="Where it works">
        <PlacementFields />
      </Card>
      {me.maintenance && (
        <Notice tone="warning">No session can start until the maintenance is over. Your message is kept.</Notice>
      )}
    </Form>
  );
}
