import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { route, type Handoff } from '#libs/contract';
import { useGet } from '../api/hooks.js';
import { useProjects } from '../api/lookups.js';
import { Markdown } from '../content/markdown.js';
import { usePaths, useViewer, useWorkspaceFlag } from '../shell/viewer.js';
import { Card, Command, commandLine, Facts, harnessName, Loaded, Notice, Page, Time } from '../ui/index.js';
import { HandoffButtons } from './actions.js';
import { Chain } from './chain.js';
import styles from './handoffs.module.css';
import { Party, Recipient, StateBadge, titleOf } from './standing.js';

const REFRESH_MS = 5000;

export function HandoffPage(): ReactNode {
  const { id = '' } = useParams();
  const query = useGet<Handoff>(route`/v1/handoffs/${id}`, undefined, { every: REFRESH_MS });
  const { data } = query;
  return (
    <Page
      title={data ? titleOf(data) : 'Handoff'}
      trail={[{ name: 'Handoffs', to: usePaths().handoffs }]}
      status={data && <StateBadge handoff={data} />}
      actions={data && <HandoffButtons handoff={data} />}
    >
      <Loaded query={query}>{(handoff) => <Body handoff={handoff} />}</Loaded>
    </Page>
  );
}

function Body({ handoff }: { handoff: Handoff }): ReactNode {
  const { declined_by_user: decliner, decline_reason: reason } = handoff;
  const project = useProjects().data?.find(({ id }) => id === handoff.project_id)?.name;
  return (
    <div className={styles.container}>
      <div className={styles.columns}>
        <div className={styles.column}>
          {decliner && (
            <Notice tone="warning">
              Declined by {decliner.email}
              {reason ? `: ${reason}` : '.'}
            </Notice>
          )}
          <Card title="Summary">
            <Markdown>{handoff.summary}</Markdown>
          </Card>
          <Items title="Next steps" items={handoff.next_steps} numbered />
          <Items title="Open questions" items={handoff.open_questions} />
          <Files paths={handoff.files_touched} />
          <TakeUp handoff={handoff} project={project} />
        </div>
        <div className={styles.column}>
          <Details handoff={handoff} project={project} />
          <Chain id={handoff.id} />
        </div>
      </div>
    </div>
  );
}

function Items({ title, items, numbered }: { title: string; items: string[]; numbered?: boolean }): ReactNode {
  const List = numbered ? 'ol' : 'ul';
  if (items.length === 0) return null;
  return (
    <Card title={title}>
      <List className={styles.items}>
        {items.map((item, index) => (
          <li key={index}>
            <Markdown>{item}</Markdown>
          </li>
        ))}
      </List>
    </Card>
  );
}

function Files({ paths }: { paths: string[] }): ReactNode {
  if (paths.length === 0) return null;
  return (
    <Card title="Files changed">
      <ul className={styles.files}>
        {paths.map((path, index) => (
          <li key={index}>
            <code>{path}</code>
          </li>
        ))}
      </ul>
    </Card>
  );
}

type Placed = { handoff: Handoff; project: string | undefined };

function Details({ handoff, project }: Placed): ReactNode {
  const { automatic, from_harness: harness, to_harness: only, accepted_at: acceptedAt, branch } = handoff;
  return (
    <Card title="Details">
      <Facts
        facts={{
          From: <Party email={handoff.from_user.email} />,
          To: <Recipient handoff={handoff} />,
          'Only in': only && harnessName(only),
          Kind: automatic ? `Baton from ${harnessName(harness ?? 'a session')}` : 'Written on purpose',
          Project: project,
          Branch: branch && <code>{branch}</code>,
          Left: <Time at={handoff.as_of} />,
          Accepted: acceptedAt && <Time at={acceptedAt} />,
          Expires: handoff.state === 'open' && <Time at={handoff.expires_at} />,
        }}
      />
    </Card>
  );
}

function TakeUp({ handoff, project }: Placed): ReactNode {
  const [{ me, can }, workspace] = [useViewer(), useWorkspaceFlag()];
  const { id, state, to_user: to, to_harness: harness, branch, cwd } = handoff;
  if (state !== 'open' || !can('handoff.use') || (to && to !== me.member.id)) return null;
  const place = project ?? cwd;
  return (
    <Card title="Take it up">
      {place && (
        <p>
          Start {harness ? harnessName(harness) : 'a connected agent'} in <strong>{place}</strong>
          {branch && (
            <>
              , on <code>{branch}</code>
            </>
          )}
          . A new session is given the first handoff that waits in its folder.
        </p>
      )}
      <p>To take this one {place ? 'from anywhere' : 'up'}, tell your agent:</p>
      <Command>{`Accept the Carryover handoff ${id} and go on with it.`}</Command>
      <p className="muted">Or give it to a session of yours from a terminal:</p>
      <Command>{commandLine('handoff', 'accept', id, ...workspace, '--session', 'SESSION')}</Command>
    </Card>
  );
}
