import { Cpu } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Descriptor, Model } from '#libs/contract';
import { Badge, Card, Empty, Loaded, Table } from '../../ui/index.js';
import { descriptorOf, useActiveRevision, useSecrets } from '../queries.js';

export function Models(): ReactNode {
  return (
    <Card flush title="Models" description="A secret that is not set holds up only the sessions that choose its model.">
      <Loaded query={useActiveRevision()}>{(active) => <Catalogue {...descriptorOf(active)} />}</Loaded>
    </Card>
  );
}

function Catalogue({ models = [], default_model: usual }: Descriptor): ReactNode {
  if (models.length === 0) {
    return (
      <Empty icon={Cpu} title="No models">
        Hosted sessions need one under <code>models</code> in the descriptor.
      </Empty>
    );
  }
  const nameOf = ({ provider, id, base_url }: Model): ReactNode => (
    <>
      <strong>{id}</strong> {provider === usual?.provider && id === usual.id && <Badge tone="accent">Default</Badge>}
      <small className="truncate muted">{[provider, base_url].filter(Boolean).join(' · ')}</small>
    </>
  );
  return (
    <Table
      label="Models"
      rows={models}
      keyOf={({ provider, id }) => `${provider}/${id}`}
      columns={[
        { name: 'Model', cell: nameOf },
        { name: 'Key', cell: ({ api_key }) => <ModelKey apiKey={api_key} /> },
      ]}
    />
  );
}

function ModelKey({ apiKey }: { apiKey: Model['api_key'] }): ReactNode {
  const { data: secrets } = useSecrets();
  if (apiKey === 'none') return <span className="muted">Needs no key</span>;
  if (!apiKey) return <Badge tone="warning">No key given</Badge>;
  if ('file' in apiKey) return <code className="truncate">{apiKey.file}</code>;
  const isMissing = secrets && !secrets.some(({ name }) => name === apiKey.secret);
  return isMissing ? <Badge tone="warning">{apiKey.secret} is not set</Badge> : <code>{apiKey.secret}</code>;
}
