import { LoaderCircle, type LucideIcon } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { Link } from 'react-router';
import styles from './button.module.css';

interface Look {
  variant?: 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
}

type ButtonProps = ComponentProps<'button'> & Look & { busy?: boolean };

/** A busy button ignores clicks but is not disabled, which would take the focus from it. */
export function Button({ variant, icon: Icon, busy, children, onClick, ...rest }: ButtonProps): ReactNode {
  return (
    <button
      type="button"
      className={styles.button}
      data-variant={variant}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <LoaderCircle className={styles.spinning} /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { icon: LucideIcon; label: string }): ReactNode {
  return <Button variant="quiet" aria-label={label} title={label} data-square {...rest} />;
}

export function LinkButton({ variant, icon: Icon, children, ...rest }: ComponentProps<typeof Link> & Look): ReactNode {
  return (
    <Link className={styles.button} data-variant={variant} {...rest}>
      {Icon && <Icon />}
      {children}
    </Link>
  );
}

/** To an address that is not the console's, such as a download. */
export function ExternalButton({ variant, icon: Icon, children, ...rest }: ComponentProps<'a'> & Look): ReactNode {
  return (
    <a className={styles.button} data-variant={variant} {...rest}>
      {Icon && <Icon />}
      {children}
    </a>
  );
}
