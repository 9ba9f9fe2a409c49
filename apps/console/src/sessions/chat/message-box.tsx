import type { ComponentProps, KeyboardEvent, ReactNode } from 'react';
import styles from './chat.module.css';

/** Enter also picks a candidate of an input method, and is a phone's only way to a new line. */
function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
  if (matchMedia('(pointer: coarse)').matches) return;
  event.preventDefault();
  event.currentTarget.form?.requestSubmit();
}

/** A text that grows as it is typed, over a row of controls. */
export function MessageBox({ children, ...rest }: ComponentProps<'textarea'>): ReactNode {
  return (
    <div className={styles.box}>
      <textarea onKeyDown={submitOnEnter} {...rest} />
      {children && <div className={styles.controls}>{children}</div>}
    </div>
  );
}
