import { useDeferredValue, useEffect, useEffectEvent, useState, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { LIMITS } from '#libs/contract';
import { Editor } from '../../content/editor.js';
import { usePaths } from '../../shell/viewer.js';
import {
  Badge,
  Button,
  Confirm,
  CopyButton,
  formatCount,
  Notice,
  Page,
  Segments,
  TextField,
  useShow,
} from '../../ui/index.js';
import { Note } from '../browse/note.js';
import shared from '../memory.module.css';
import { asPath, nameOf, useStoreId, useTrail } from '../store.js';
import styles from './edit.module.css';
import { asEdited } from './line-ends.js';
import { Refusal } from './refusal.js';
import { useSave, type Editing } from './use-save.js';

const VIEWS = [
  { value: 'write', name: 'Write' },
  { value: 'preview', name: 'Preview' },
];

interface WorkbenchProps extends Editing {
  isChanged: boolean;
  /** Why the draft cannot be saved. */
  barred: string | undefined;
}

/** Wherever the focus is, unless the editor has taken the key. */
function useSaveKey(save: () => void): void {
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.key !== 's' || !(event.ctrlKey || event.metaKey) || event.defaultPrevented) return;
    event.preventDefault();
    save();
  });
  useEffect(() => {
    const listener = (event: KeyboardEvent): void => onKey(event);
    addEventListener('keydown', listener);
    return () => removeEventListener('keydown', listener);
  }, []);
}

export function Workbench(props: WorkbenchProps): ReactNode {
  const { shown, setDraft, memory, isChanged, barred } = props;
  const [{ save, isSaving, error }, [view, setView], trail] = [useSave(props), useState('write'), useTrail()];
  const previewed = useDeferredValue(shown.text);
  function saveAndStay(): void {
    if (!barred) save({ stay: true });
  }
  useSaveKey(saveAndStay);
  function type(text: string): void {
    const isUndone = memory && shown.base && !isSaving && text === asEdited(shown.base.content);
    setDraft(isUndone ? undefined : { ...shown, text });
  }
  return (
    <Page
      layout="fill"
      title={memory ? `Edit ${nameOf(memory)}` : 'New memory'}
      trail={trail}
      status={
        isChanged && <Badge title="It is kept in this browser until you save it, discard it or sign out">Draft</Badge>
      }
      actions={
        <>
          <Leave {...props} />
          {!barred && (
            <Button variant="primary" title="Ctrl+S saves and stays here" busy={isSaving} onClick={() => save()}>
              Save
            </Button>
          )}
        </>
      }
    >
      <div className={styles.bar}>
        {memory ? (
          <code className={shared.path}>{memory.path}</code>
        ) : (
          <TextField
            bare
            label="Path"
            placeholder="Path, such as conventions/naming.md"
            value={shown.path}
            onChange={({ target }) => setDraft({ ...shown, path: target.value })}
          />
        )}
        <div className={styles.switch}>
          <Segments label="View" options={VIEWS} value={view} onChange={setView} />
        </div>
      </div>
      <div className={styles.notices}>
        <Standing {...props} isSaving={isSaving} />
        {error && !barred && <Refusal error={error} overrule={() => save({ allowSecrets: true })} />}
      </div>
      <div className={styles.halves} data-view={view}>
        <div className={styles.source}>
          <Editor
            label="Text"
            language="markdown"
            value={shown.text}
            onChange={barred ? undefined : type}
            onSave={saveAndStay}
          />
        </div>
        <section aria-label="Preview" tabIndex={0} className={shared.pane}>
          <Note path={memory?.path ?? asPath(shown.path)} content={previewed} />
        </section>
      </div>
    </Page>
  );
}

/** What stands between the draft and a plain save. */
function Standing({
  shown: { base, text },
  memory,
  barred,
  isSaving,
}: WorkbenchProps & { isSaving: boolean }): ReactNode {
  const bytes = new Blob([text]).size;
  if (barred) {
    return (
      <Notice tone="warning" action={<CopyButton text={text} label="Copy the draft" />}>
        {barred} Your draft cannot be saved here, but you can copy it.
      </Notice>
    );
  }
  if (bytes > LIMITS.memoryBytes) {
    return (
      <Notice tone="warning">
        This is {formatCount(bytes)} bytes, and a memory holds {formatCount(LIMITS.memoryBytes)}. Split it in two.
      </Notice>
    );
  }
  if (base && !memory)
    return <Notice tone="warning">This memory has been deleted. Saving makes a new one from your draft.</Notice>;
  if (isSaving || base?.content === (memory?.content ?? undefined)) return null;
  return <Notice>Someone has edited this since you began. Saving merges the two, or asks you if they overlap.</Notice>;
}

function Leave({ memory, isChanged, setDraft }: WorkbenchProps): ReactNode {
  const [store, paths, navigate, show] = [useStoreId(), usePaths(), useNavigate(), useShow()];
  const leave = async (): Promise<void> => {
    setDraft(undefined);
    await navigate(memory ? paths.memory(store, memory.id) : paths.store(store));
  };
  const question = (
    <Confirm
      title="Discard your draft?"
      description="What you have typed and not saved is lost."
      action="Discard"
      onSubmit={leave}
    />
  );
  return <Button onClick={() => (isChanged ? show(question) : void leave())}>{isChanged ? 'Discard' : 'Close'}</Button>;
}
