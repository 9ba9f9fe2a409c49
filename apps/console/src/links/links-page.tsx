import { GitBranch, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Link, MemoryStore } from '#libs/contract';
import { useAll } from '../api/hooks.js';
import { useViewer } from '../shell/viewer.js';
import { Button, Card, Empty, Loaded, Page, useShow } from '../ui/index.js';
import { CreateDialog } from './dialogs.js';
import { LinkCard } from './link-card.js';

const EVERY_MS = 10_000;

export function LinksPage(): ReactNode {
  const [{ can }, show] = [useViewer(), useShow()];
  const query = useAll<Link>('/v1/memory_links', undefined, { every: EVERY_MS });
  const { data: stores } = useAll<MemoryStore>('/v1/memory_stores', { include_archived: true });
  const isAdmin = can('workspace.administer');
  const empty = (
    <Card>
      <Empty icon={GitBranch} title="No links yet">
        {isAdmin ? 'Link' : 'An admin can link'} a store to a repository, so that its memory can be edited and reviewed
        there too.
      </Empty>
    </Card>
  );
  return (
    <Page
      title="Links"
      description="Keep a memory store in step with a git repository, or fill it from web documents."
      actions={
        isAdmin && (
          <Button variant="primary" icon={Plus} onClick={() => show(<CreateDialog />)}>
            New link
          </Button>
        )
      }
    >
      <Loaded query={query} empty={empty}>
        {(links) =>
          links.map((link) => (
            <LinkCard
              key={link.id}
              link={link}
              storeName={stores?.find(({ id }) => id === link.memory_store_id)?.name}
              reload={query.refetch}
            />
          ))
        }
      </Loaded>
    </Page>
  );
}
