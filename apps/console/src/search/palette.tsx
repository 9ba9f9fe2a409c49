import { Search } from 'lucide-react';
import { Dialog } from 'radix-ui';
import { useEffect, useId, useRef, useState, type KeyboardEvent, type ReactNode, type RefObject } from 'react';
import { useNavigate } from 'react-router';
import { LIMITS } from '#libs/contract';
import { Hit } from './hit.js';
import dialog from '../ui/dialog.module.css';
import styles from './search.module.css';
import { useChoices, type Choice } from './use-choices.js';

interface FinderProps {
  text: string;
  onText: (text: string) => void;
  onClose: () => void;
}

export function Palette({ opener, ...finder }: FinderProps & { opener: RefObject<Element | null> }): ReactNode {
  function giveFocusBack(event: Event): void {
    event.preventDefault();
    const { current } = opener;
    const isThere = current instanceof HTMLElement && current.isConnected;
    (isThere ? current : document.getElementById('main'))?.focus({ preventScroll: true });
  }
  return (
    <Dialog.Root open onOpenChange={finder.onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className={dialog.veil}>
          <Dialog.Content className={styles.palette} aria-describedby={undefined} onCloseAutoFocus={giveFocusBack}>
            <Dialog.Title className="visually-hidden">Search</Dialog.Title>
            <Finder {...finder} />
            <small className={styles.keys} aria-hidden>
              <kbd>↑</kbd> <kbd>↓</kbd> to move <kbd>Enter</kbd> to open <kbd>Esc</kbd> to close
            </small>
          </Dialog.Content>
        </Dialog.Overlay>
      </Dialog.Portal>
    </Dialog.Root>
  );
}

function Finder({ text, onText, onClose }: FinderProps): ReactNode {
  const [id, navigate] = [useId(), useNavigate()];
  const { choices, isBehind, status } = useChoices(text.trim());
  const [chosen, choose] = useState<string>();
  const at = Math.max(
    choices.findIndex(({ to }) => to === chosen),
    0,
  );

  function go(choice: Choice | undefined): void {
    if (!choice) return;
    onClose();
    void navigate(choice.to);
  }
  function press(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.nativeEvent.isComposing) return;
    event.preventDefault();
    const choice = choices.at((at + step) % choices.length);
    if (step !== 0) return choose(choice?.to);
    // Someone who types and presses Enter in one go does not mean a hit for half of their text.
    go(choice && 'hit' in choice && isBehind && !chosen ? choices.at(-1) : choice);
  }
  return (
    <>
      <div className={styles.input}>
        <Search />
        <input
          autoFocus
          role="combobox"
          aria-label="Search"
          aria-autocomplete="list"
          aria-expanded={choices.length > 0}
          aria-controls={id}
          aria-activedescendant={choices.length > 0 ? `${id}-${at}` : undefined}
          placeholder="Search memory, sessions and handoffs"
          autoComplete="off"
          spellCheck={false}
          maxLength={LIMITS.searchQuery}
          value={text}
          onKeyDown={press}
          onChange={({ target }) => {
            onText(target.value);
            choose(undefined);
          }}
        />
      </div>
      <p role="status" className={styles.status}>
        {status}
      </p>
      <ul
        id={id}
        role="listbox"
        aria-label="Results"
        aria-busy={isBehind}
        className={styles.choices}
        hidden={choices.length === 0}
      >
        {choices.map((choice, index) => (
          <Option
            key={choice.to}
            id={`${id}-${index}`}
            choice={choice}
            isActive={index === at}
            onPoint={() => choose(choice.to)}
            onPick={() => go(choice)}
          />
        ))}
      </ul>
    </>
  );
}

interface OptionProps {
  id: string;
  choice: Choice;
  isActive: boolean;
  onPoint: () => void;
  onPick: () => void;
}

function Option({ id, choice, isActive, onPoint, onPick }: OptionProps): ReactNode {
  const element = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (isActive) element.current?.scrollIntoView({ block: 'nearest' });
  }, [isActive]);
  return (
    <li
      ref={element}
      id={id}
      role="option"
      aria-selected={isActive}
      className={styles.result}
      onPointerMove={onPoint}
      onClick={onPick}
    >
      {'hit' in choice ? (
        <Hit hit={choice.hit} brief />
      ) : (
        <>
          <choice.icon />
          <span className={styles.heading}>
            <span className="truncate">{choice.name}</span>
            <small className="muted nowrap at-end">{choice.note}</small>
          </span>
        </>
      )}
    </li>
  );
}
