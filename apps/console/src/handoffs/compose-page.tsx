import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { route, type Handoff, type Page as Listed, type Session } from '#libs/contract';
import { useGet } from '../api/hooks.js';
import { usePaths, useViewer } from '../shell/viewer.js';
import { Loaded, Notice, Page } from '../ui/index.js';
import { ComposeForm } from './compose-form.js';
import { BLANK, draftFrom } from './draft.js';

export function ComposePage(): ReactNode {
  const { can } = useViewer();
  const sessionId = useSearchParams()[0].get('session');
  const form = sessionId ? <FromSession id={sessionId} /> : <ComposeForm start={BLANK} />;
  return (
    <Page
      title="New handoff"
      description="Say where the work stands. The session that takes it up reads this before its first prompt."
      trail={[{ name: 'Handoffs', to: usePaths().handoffs }]}
      layout="narrow"
    >
      {can('handoff.use') ? form : <Notice>Your role can read handoffs, but not leave them.</Notice>}
    </Page>
  );
}

function FromSession({ id }: { id: string }): ReactNode {
  const [{ me }, paths] = [useViewer(), usePaths()];
  const session = useGet<Session>(route`/v1/sessions/${id}`);
  const left = useGet<Listed<Handoff>>('/v1/handoffs', { from_session_id: id });
  return (
    <Loaded query={session}>
      {({ owner, title }) =>
        owner.id === me.member.id ? (
          <Loaded query={left}>
            {({ data }) => (
              <>
                <p className="muted">
                  From your session <Link to={paths.session(id)}>{title ?? 'with no title'}</Link>. Only what is written
                  here is sent.
                </p>
                <ComposeForm sessionId={id} start={draftFrom(data.find(({ automatic }) => automatic))} />
              </>
            )}
          </Loaded>
        ) : (
          <Notice>Only {owner.email} can hand this session off.</Notice>
        )
      }
    </Loaded>
  );
}
