import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { Session } from '#libs/contract';
import { useProjects } from '../../api/lookups.js';
import { usePaths, useViewer } from '../../shell/viewer.js';
import { Card, Facts, formatCount, formatMoment, harnessName, Notice, Time, Who } from '../../ui/index.js';
import { APPROVAL_MODES, THINKING_LEVELS } from '../chat/settings.js';
import { useOpened } from './context.js';
import { Pane } from './pane.js';

export function DetailsTab(): ReactNode {
  const { session } = useOpened();
  const kept = { Context: session.context, Metadata: session.metadata };
  return (
    <Pane label="Details">
      {session.warnings.map(({ code, message }) => (
        <Notice key={code} tone="warning">
          {message}
        </Notice>
      ))}
      <Card title="Session">
        <General session={session} />
      </Card>
      {session.kind === 'hosted' && (
        <Card title="Hosting">
          <Hosting session={session} />
        </Card>
      )}
      {Object.entries(kept).map(
        ([title, facts]) =>
          Object.keys(facts).length > 0 && (
            <Card key={title} title={title}>
              <Facts facts={facts} />
            </Card>
          ),
      )}
    </Pane>
  );
}

function General({ session }: { session: Session }): ReactNode {
  const [paths, { can }] = [usePaths(), useViewer()];
  const project = useProjects().data?.find(({ id }) => id === session.project_id);
  const { forked_from: source, workspace_revision_id: revision, closed_at: closed, archived_at: archived } = session;
  const facts = {
    Owner: <Who email={session.owner.email} />,
    Harness: harnessName(session.harness),
    Model: session.model?.id,
    Project: project && <Link to={paths.store(project.memory_store_id)}>{project.name}</Link>,
    Folder: (session.kind === 'attached' || session.workdir) && <code>{session.cwd}</code>,
    Branch: session.branch && <code>{session.branch}</code>,
    Group: session.group,
    'Goes on from': source && (
      <Link to={paths.session(source.session_id, source.seq ?? undefined)}>An earlier session</Link>
    ),
    Started: formatMoment(session.created_at),
    'Last active': <Time at={session.last_active_at} />,
    Closed: closed && formatMoment(closed),
    Archived: archived && formatMoment(archived),
    Prompts: formatCount(session.prompt_count),
    Events: formatCount(session.event_count),
    Settings: revision && can('workspace.administer') && (
      <Link to={paths.revision(revision)}>The revision that it pins</Link>
    ),
    Id: <code>{session.id}</code>,
    'Harness’s id': session.external_id !== session.id && <code>{session.external_id}</code>,
  };
  return <Facts facts={facts} />;
}

function Hosting({ session }: { session: Session }): ReactNode {
  const paths = usePaths();
  const {
    input_tokens: fresh = 0,
    output_tokens: written = 0,
    cache_read_input_tokens: cached = 0,
    cache_creation_input_tokens: stored = 0,
  } = session.usage;
  const stores = session.resources.map(({ memory_store_id: id, name, access }) => (
    <div key={id}>
      <Link to={paths.store(id)}>{name}</Link> {access === 'read_only' && '(read-only)'}
    </div>
  ));
  const facts = {
    Agent: session.agent?.name,
    Approval: APPROVAL_MODES.find(({ value }) => value === session.approval_mode)?.name,
    Thinking: THINKING_LEVELS.find(({ value }) => value === session.thinking)?.name,
    Runner: session.runner_id,
    Stores: stores.length > 0 && stores,
    'Tokens in':
      formatCount(fresh + stored + cached) + (cached > 0 ? `, of which ${formatCount(cached)} from the cache` : ''),
    'Tokens out': formatCount(written),
  };
  return <Facts facts={facts} />;
}
