import { useMemo, type ReactNode } from 'react';
import type { Revision } from '#libs/contract';
import { Button, Card, Notice, Time } from '../../ui/index.js';
import { descriptorOf } from '../queries.js';
import { Changes } from '../revisions/changes.js';
import { mergedWith, type Draft } from './draft.js';

interface ClashProps {
  draft: Draft;
  active: Revision;
  onChoose: (draft: Draft) => void;
}

export function Clash({ draft, active, onChoose }: ClashProps): ReactNode {
  const merged = useMemo(() => mergedWith(draft, active), [draft, active]);
  const actions = (
    <>
      <Button onClick={() => onChoose({ ...draft, base: active })}>Keep my draft as it is</Button>
      {merged && (
        <Button variant="primary" onClick={() => onChoose(merged)}>
          Merge into my draft
        </Button>
      )}
    </>
  );
  return (
    <Card title="Published since you began" actions={actions}>
      <Notice tone="warning">
        {active.activated_by?.email ?? 'Someone'} made these changes <Time at={active.activated_at} />. Your draft is
        kept and not published, since it would undo them.
        {!merged && ' They touch the same lines as yours, so copy over what should stay.'}
      </Notice>
      <Changes from={descriptorOf(draft.base)} to={descriptorOf(active)} />
    </Card>
  );
}
