import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { useParams } from 'react-router';
import { useViewer } from '../../shell/viewer.js';
import { Empty, Failed, Loading, Page } from '../../ui/index.js';
import { useIsGone, useMayWrite, useMemory, useStore, useTrail } from '../store.js';
import { Ask } from './ask.js';
import { useMemoryDraft } from './draft.js';
import { draftOf } from './save.js';
import { Workbench } from './workbench.js';

const BLANK = { path: '', text: '' };

export function EditPage(): ReactNode {
  const { store, memory } = useParams();
  return <Edit key={`${store}/${memory}`} id={memory} />;
}

/** A draft is shown whatever has become of its memory, its store or its writer's role. */
function Edit({ id }: { id: string | undefined }): ReactNode {
  const [[draft, setDraft], store, mayWrite, trail, { can }] = [
    useMemoryDraft(id),
    useStore(),
    useMayWrite(),
    useTrail(),
    useViewer(),
  ];
  const memoryId = draft?.base?.memory ?? id;
  const query = useMemory(memoryId);
  const [isMemoryGone, isStoreGone] = [useIsGone(query), useIsGone(store)];
  const memory = isMemoryGone ? undefined : query.data;
  const shown = draft ?? (id ? memory && draftOf(memory) : BLANK);
  const error = store.error ?? query.error;
  const isKnown = (store.data || isStoreGone) && (!memoryId || memory || isMemoryGone);

  const reason =
    (isStoreGone && 'This store has been deleted.') ||
    (can('memory.write') ? 'This store is archived.' : 'Your role may only read memory.');
  if (isKnown && draft?.conflict && mayWrite)
    return <Ask draft={draft} conflict={draft.conflict} setDraft={setDraft} />;
  if (isKnown && shown && (mayWrite || draft)) {
    return (
      <Workbench
        {...{ shown, memory, setDraft }}
        isChanged={draft !== undefined}
        barred={mayWrite ? undefined : reason}
      />
    );
  }
  return (
    <Page title={id ? 'Edit memory' : 'New memory'} trail={trail}>
      {error && <Failed error={error} retry={() => Promise.all([store.refetch(), memoryId && query.refetch()])} />}
      {!error && (isKnown ? <Empty icon={Lock} title={reason} /> : <Loading />)}
    </Page>
  );
}
