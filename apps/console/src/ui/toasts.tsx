import { CircleAlert, CircleCheck, X } from 'lucide-react';
import { useSyncExternalStore, type ReactNode } from 'react';
import { IconButton } from './button.js';
import styles from './toasts.module.css';

interface Toast {
  text: string;
  tone: 'success' | 'danger';
}

const SUCCESS_MS = 4000;
const changes = new EventTarget();
let shown: Toast[] = [];

function replace(toasts: Toast[]): void {
  shown = toasts;
  changes.dispatchEvent(new Event('change'));
}

const dismiss = (gone: Toast): void => replace(shown.filter((one) => one !== gone));

/** A failure stays until it is dismissed. */
export function toast(text: string, tone: Toast['tone'] = 'success'): void {
  const added = { text, tone };
  replace([...shown.filter((one) => one.text !== text).slice(-2), added]);
  if (tone === 'success') setTimeout(() => dismiss(added), SUCCESS_MS);
}

function onChange(listener: () => void): () => void {
  changes.addEventListener('change', listener);
  return () => changes.removeEventListener('change', listener);
}

export function Toasts(): ReactNode {
  return (
    <div aria-live="polite" className={styles.toasts}>
      {useSyncExternalStore(onChange, () => shown).map((one) => (
        <div key={one.text} className={styles.toast} data-tone={one.tone}>
          {one.tone === 'success' ? <CircleCheck /> : <CircleAlert />}
          <span>{one.text}</span>
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(one)} />
        </div>
      ))}
    </div>
  );
}
