import { SearchX, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { shortId, type Revision } from '#libs/contract';
import { toPlainYaml } from '#libs/descriptor';
import { Editor } from '../../content/editor.js';
import { Badge, Button, Card, Empty, Facts, Loaded, Select, Time, useFilters, useShow, Who } from '../../ui/index.js';
import { descriptorOf, useRevisions } from '../queries.js';
import { Changes } from './changes.js';
import { PinningSessions } from './pinning-sessions.js';
import { RollbackDialog } from './rollback.js';

type Props = { revision: Revision; all: Revision[] };

export function RevisionTab(): ReactNode {
  const { id } = useParams();
  return (
    <Loaded query={useRevisions()}>
      {(all) => {
        const revision = all.find((one) => one.id === id);
        if (!revision)
          return (
            <Empty icon={SearchX} title="There is no such revision">
              Retention may have deleted it.
            </Empty>
          );
        return (
          <>
            <Summary {...{ revision, all }} />
            {all.length > 1 && <Comparison {...{ revision, all }} />}
            <PinningSessions revision={revision} />
            <Card flush title="Descriptor">
              <Editor label="Descriptor of this revision" language="yaml" value={toPlainYaml(revision.descriptor)} />
            </Card>
          </>
        );
      }}
    </Loaded>
  );
}

function Summary({ revision, all: [active = revision] }: Props): ReactNode {
  const show = useShow();
  const { id, activated_by: by, activated_at, created_at } = revision;
  const rollBack = (
    <Button icon={Undo2} onClick={() => show(<RollbackDialog {...{ revision, active }} />)}>
      Roll back to this
    </Button>
  );
  return (
    <Card title={`Revision ${shortId(id)}`} actions={revision.active ? <Badge tone="success">Active</Badge> : rollBack}>
      <Facts
        facts={{
          Activated: <Time at={activated_at} />,
          By: by && <Who email={by.email} />,
          'First published': created_at !== activated_at && <Time at={created_at} />,
          Id: <code>{id}</code>,
        }}
      />
    </Card>
  );
}

function Comparison({ revision, all }: Props): ReactNode {
  const others = all.filter((one) => one !== revision);
  const usual = all[all.indexOf(revision) + 1] ?? all[0] ?? revision;
  const [{ from }, change] = useFilters({ from: usual.id });
  const other = others.find(({ id }) => id === from) ?? usual;
  const options = others.map(({ id, active }) => ({
    value: id,
    name: `From ${shortId(id)}${active ? ' (active)' : ''}`,
  }));
  return (
    <Card
      title="Changes"
      actions={
        <Select
          bare
          label="Compare with"
          options={options}
          value={other.id}
          onChange={({ target }) => change({ from: target.value })}
        />
      }
    >
      <Changes from={descriptorOf(other)} to={descriptorOf(revision)} />
    </Card>
  );
}
