import { Forward } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { plural, type Overview } from '#libs/contract';
import { useGet } from '../api/hooks.js';
import { usePaths, useViewer, useWorkspace } from '../shell/viewer.js';
import { Button, LinkButton, Loaded, Notice, Page } from '../ui/index.js';
import { stored } from '../ui/storage.js';
import { ActivityCard } from './activity-card.js';
import { Conflicts, MemoryChanges, Waiting, Working } from './cards.js';
import { ConnectPage } from './connect-page.js';
import styles from './home.module.css';

const REFRESH_MS = 10_000;

export function HomePage(): ReactNode {
  const { can } = useViewer();
  const paths = usePaths();
  const overview = useGet<Overview>('/v1/overview', undefined, { every: REFRESH_MS });
  const [isFirstRun, leave] = useFirstRun(overview.isFetchedAfterMount ? overview.data : undefined);
  const waiting = overview.data?.handoff_count ?? 0;

  if (isFirstRun) {
    return (
      <ConnectPage actions={<Button onClick={leave}>Go on to Home</Button>}>
        {waiting > 0 && (
          <Notice tone="accent" action={<LinkButton to={`${paths.handoffs}?box=inbox&state=open`}>See</LinkButton>}>
            You have {plural(waiting, 'handoff')} waiting.
          </Notice>
        )}
      </ConnectPage>
    );
  }
  const compose = can('handoff.use') && (
    <LinkButton icon={Forward} to={`${paths.handoffs}/new`}>
      New handoff
    </LinkButton>
  );
  return (
    <Page title="Home" description={overview.data ? summaryOf(overview.data) : '\u00a0'} actions={compose}>
      <Loaded query={overview}>{(data) => <Cards overview={data} />}</Loaded>
    </Page>
  );
}

/** It stays when the first session arrives, so that the member sees it arrive. */
function useFirstRun(overview: Overview | undefined): [boolean, () => void] {
  const { me, can } = useViewer();
  const key = `first-run:${me.member.id}:${useWorkspace().id}`;
  const [stage, setStage] = useState(() => stored.get(key));
  if (!stage && overview && !overview.has_own_session && can('session.use')) setStage('shown');
  function leave(): void {
    stored.set(key, 'left');
    setStage('left');
  }
  return [stage === 'shown', leave];
}

function summaryOf({ handoff_count: handoffs, conflict_count: conflicts }: Overview): string {
  const open = [handoffs > 0 && plural(handoffs, 'handoff'), conflicts > 0 && plural(conflicts, 'conflict')];
  if (handoffs + conflicts === 0) return 'Nothing is waiting.';
  return `${open.filter(Boolean).join(' and ')} ${handoffs + conflicts === 1 ? 'is' : 'are'} waiting.`;
}

function Cards({ overview }: { overview: Overview }): ReactNode {
  return (
    <div className={styles.home}>
      <div className={styles.columns}>
        <div className={styles.column}>
          <Waiting {...overview} />
          <ActivityCard />
          <Conflicts {...overview} />
        </div>
        <div className={styles.column}>
          <Working {...overview} />
          <MemoryChanges {...overview} />
        </div>
      </div>
    </div>
  );
}
