import { createContext, use, useCallback, useEffect, useRef, useState, type ReactNode } from 'react';
import { toast } from '../ui/index.js';
import type { Palette } from './palette.js';

const OpenContext = createContext<() => void>(() => undefined);

export const useOpenSearch = (): (() => void) => use(OpenContext);

function asksForSearch({ key, ctrlKey, metaKey, altKey, shiftKey, target, defaultPrevented }: KeyboardEvent): boolean {
  if (defaultPrevented || document.querySelector('[role=dialog]')) return false;
  if (ctrlKey || metaKey) return key === 'k' && !altKey && !shiftKey;
  if (key !== '/' || !(target instanceof HTMLElement)) return false;
  return (
    !target.isContentEditable && !target.closest('input:not([type=checkbox], [type=radio]), textarea, [role=menu]')
  );
}

export function SearchKey({ children }: { children: ReactNode }): ReactNode {
  const [text, setText] = useState<string>();
  const [loaded, setLoaded] = useState<{ Palette: typeof Palette }>();
  const opener = useRef<Element>(null);
  const open = useCallback(() => {
    opener.current = document.activeElement;
    setText('');
    import('./palette.js').then(setLoaded, () => {
      setText(undefined);
      toast('Search could not be loaded. Reload the page to try again.', 'danger');
    });
  }, []);
  useEffect(() => {
    function listen(event: KeyboardEvent): void {
      if (!asksForSearch(event)) return;
      event.preventDefault();
      open();
    }
    addEventListener('keydown', listen);
    return () => removeEventListener('keydown', listen);
  }, [open]);

  const close = (): void => setText(undefined);
  return (
    <OpenContext value={open}>
      {children}
      {text !== undefined &&
        (loaded ? (
          <loaded.Palette text={text} onText={setText} onClose={close} opener={opener} />
        ) : (
          <TypeAhead onText={setText} />
        ))}
    </OpenContext>
  );
}

/** Catches what is typed while the dialog is still on its way. */
function TypeAhead({ onText }: { onText: (text: string) => void }): ReactNode {
  return (
    <input
      autoFocus
      aria-label="Search"
      className="visually-hidden"
      style={{ position: 'fixed', top: 0 }}
      onChange={({ target }) => onText(target.value)}
    />
  );
}
