import { X } from 'lucide-react';
import { Dialog as Radix } from 'radix-ui';
import { createContext, use, useCallback, useRef, useState, type ReactNode } from 'react';
import { useLocation } from 'react-router';
import { Button, IconButton } from './button.js';
import styles from './dialog.module.css';
import { TextField } from './fields.js';
import { Form, type Values } from './form.js';
import { toast } from './toasts.js';

const ShowContext = createContext<(dialog: ReactNode) => void>(() => undefined);
const ShownContext = createContext<{ close: () => void; opener: HTMLElement | null }>({ close() {}, opener: null });

/** Shows a `Dialog`, `FormDialog` or `Confirm`, in place of any that is open. */
export const useShow = (): ((dialog: ReactNode) => void) => use(ShowContext);
export const useClose = (): (() => void) => use(ShownContext).close;

/** A menu's item is gone by the time that its dialog closes, so the focus goes back to the menu's button. */
function findOpener(): HTMLElement | null {
  const menuButton = document.activeElement?.closest('[role=menu]')?.getAttribute('aria-labelledby');
  return menuButton ? document.getElementById(menuButton) : (document.activeElement as HTMLElement | null);
}

interface Shown {
  key: number;
  dialog: ReactNode;
  opener: HTMLElement | null;
  pathname: string;
}

export function Dialogs({ children }: { children: ReactNode }): ReactNode {
  const [shown, setShown] = useState<Shown>();
  const count = useRef(0);
  const show = useCallback((dialog: ReactNode) => {
    const next = { key: ++count.current, dialog, opener: findOpener(), pathname: location.pathname };
    setShown((earlier) => ({ ...next, opener: earlier?.opener ?? next.opener }));
  }, []);
  const { pathname } = useLocation();
  if (shown && shown.pathname !== pathname) setShown(undefined);
  // A dialog that has shown its successor closes only itself.
  const close = (): void => setShown((current) => (current === shown ? undefined : current));
  return (
    <ShowContext value={show}>
      {children}
      {shown && (
        <ShownContext key={shown.key} value={{ close, opener: shown.opener }}>
          {shown.dialog}
        </ShownContext>
      )}
    </ShowContext>
  );
}

interface DialogProps {
  title: string;
  description?: ReactNode;
  wide?: boolean;
  children?: ReactNode;
}

/** A click beside it does not close it, since that would lose what was typed or a key that is shown once. */
export function Dialog({ title, description, wide, children }: DialogProps): ReactNode {
  const { close, opener } = use(ShownContext);
  return (
    <Radix.Root open onOpenChange={close}>
      <Radix.Portal>
        <Radix.Overlay className={styles.veil}>
          <Radix.Content
            className={styles.dialog}
            data-wide={wide}
            {...(!description && { 'aria-describedby': undefined })}
            onInteractOutside={(event) => event.preventDefault()}
            onCloseAutoFocus={() => (opener?.isConnected ? opener : document.getElementById('main'))?.focus()}
          >
            <Radix.Title>{title}</Radix.Title>
            {description && (
              <Radix.Description asChild>
                <div className="muted">{description}</div>
              </Radix.Description>
            )}
            {children}
            <div className={styles.close}>
              <IconButton icon={X} label="Close" onClick={close} />
            </div>
          </Radix.Content>
        </Radix.Overlay>
      </Radix.Portal>
    </Radix.Root>
  );
}

interface FormDialogProps extends DialogProps {
  /** The button's text: a verb. */
  action: string;
  danger?: boolean;
  disabled?: boolean;
  onSubmit: (values: Values) => Promise<unknown>;
  /** A toast, for a success that the page does not show by itself. */
  done?: string;
}

export function FormDialog({
  action,
  danger,
  disabled,
  onSubmit,
  done,
  children,
  ...rest
}: FormDialogProps): ReactNode {
  const close = useClose();
  const finish = (): void => {
    close();
    if (done) toast(done);
  };
  const buttons = (busy: boolean): ReactNode => (
    <div className={styles.buttons}>
      <Button onClick={close}>Cancel</Button>
      <Button type="submit" variant={danger ? 'danger' : 'primary'} busy={busy} disabled={disabled}>
        {action}
      </Button>
    </div>
  );
  return (
    <Dialog {...rest}>
      <Form onSubmit={onSubmit} onDone={finish} buttons={buttons}>
        {children}
      </Form>
    </Dialog>
  );
}

/** Asks before something destructive. For what cannot be undone and reaches far, `typed` is a name to type first. */
export function Confirm({ typed, children, ...rest }: FormDialogProps & { typed?: string }): ReactNode {
  const [given, setGiven] = useState('');
  return (
    <FormDialog danger disabled={typed !== undefined && given.trim() !== typed} {...rest}>
      {children}
      {typed && (
        <TextField label={`Type ${typed} to go on`} value={given} onChange={({ target }) => setGiven(target.value)} />
      )}
    </FormDialog>
  );
}
