import { FileMinus, FilePen, FilePlus, GitMerge } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Handoff, Overview, Person, Session } from '#libs/contract';
import { usePaths, useViewer } from '../shell/viewer.js';
import { Avatar, Badge, harnessName } from '../ui/index.js';
import { Entry, Feed } from './feed.js';

const AVATAR = 26;
const CHANGES = {
  created: { verb: 'Added', icon: <FilePlus /> },
  modified: { verb: 'Edited', icon: <FilePen /> },
  deleted: { verb: 'Deleted', icon: <FileMinus /> },
};

function useNameOf(): (person: Person, own?: string) => string {
  const { member } = useViewer().me;
  return ({ id, email }, own = 'you') => (id === member.id ? own : email);
}

export function Waiting({ handoffs, handoff_count: count, names }: Overview): ReactNode {
  const [paths, nameOf] = [usePaths(), useNameOf()];
  const name = count > handoffs.length ? `${count - handoffs.length} more in the inbox` : 'Inbox';
  return (
    <Feed
      title="Waiting for you"
      more={{ name, to: `${paths.handoffs}?box=inbox&state=open` }}
      empty="No handoff is waiting. What a teammate leaves for you shows here."
    >
      {handoffs.map((handoff) => (
        <Entry
          key={handoff.id}
          icon={<Avatar email={handoff.from_user.email} size={AVATAR} />}
          title={handoff.title || 'Untitled handoff'}
          to={paths.handoff(handoff.id)}
          details={[`From ${nameOf(handoff.from_user)}`, names[handoff.project_id ?? ''], handoff.branch]}
          badge={<WhyWaiting {...handoff} />}
          at={handoff.as_of}
        />
      ))}
    </Feed>
  );
}

function WhyWaiting({ declined_by_user, to_user, from_user, automatic }: Handoff): ReactNode {
  if (declined_by_user) return <Badge tone="warning">Declined</Badge>;
  if (!to_user) return <Badge>For anyone</Badge>;
  return automatic && to_user === from_user.id ? <Badge>Your baton</Badge> : <Badge tone="accent">For you</Badge>;
}

export function Working({ sessions, names }: Overview): ReactNode {
  const [paths, nameOf] = [usePaths(), useNameOf()];
  return (
    <Feed
      title="Who is working on what"
      more={{ name: 'Sessions', to: paths.sessions }}
      empty="No session to show. A teammate’s is private until they share it."
    >
      {sessions.map((session) => (
        <Entry
          key={session.id}
          icon={<Avatar email={session.owner.email} size={AVATAR} />}
          title={session.title ?? 'Untitled session'}
          to={paths.session(session.id)}
          details={[nameOf(session.owner, 'You'), harnessName(session.harness), names[session.project_id]]}
          badge={<Liveness {...session} />}
          at={session.last_active_at}
        />
      ))}
    </Feed>
  );
}

function Liveness({ active, kind, status, waiting_for: waits }: Session): ReactNode {
  if (!active) return null;
  if (waits.some(({ needs }) => needs !== 'result')) return <Badge tone="warning">Needs an answer</Badge>;
  if (kind === 'hosted' && status === 'idle' && waits.length === 0) return <Badge>Idle</Badge>;
  return (
    <Badge tone="success" live>
      Active
    </Badge>
  );
}

export function MemoryChanges({ memory_changes: changes, names }: Overview): ReactNode {
  const [paths, nameOf] = [usePaths(), useNameOf()];
  return (
    <Feed
      title="Recent memory changes"
      more={{ name: 'Memory', to: paths.stores }}
      empty="Nothing is written yet. Ask an agent to remember something."
    >
      {changes.map(({ id, memory_store_id: store, memory_id: memory, operation, path, author, created_at: at }) => (
        <Entry
          key={id}
          icon={CHANGES[operation].icon}
          title={path?.slice(1) ?? 'A redacted version'}
          to={operation === 'created' && path ? paths.memory(store, memory) : paths.version(store, memory, id)}
          details={[`${CHANGES[operation].verb} by ${nameOf(author)}`, names[store]]}
          at={at}
        />
      ))}
    </Feed>
  );
}

export function Conflicts({ conflicts, conflict_count: count, names }: Overview): ReactNode {
  const [paths, nameOf] = [usePaths(), useNameOf()];
  const more = { name: `${count - conflicts.length} more in the stores`, to: paths.stores };
  return (
    <Feed
      title="Open conflicts"
      more={count > conflicts.length ? more : undefined}
      empty="None. When two edits of a memory collide, the later one is kept here."
    >
      {conflicts.map(({ id, memory_store_id: store, path, author, created_at: at }) => (
        <Entry
          key={id}
          icon={<GitMerge data-tone="warning" />}
          title={path.slice(1)}
          to={paths.conflict(store, id)}
          details={[`An edit by ${nameOf(author)} was not applied`, names[store]]}
          at={at}
        />
      ))}
    </Feed>
  );
}
