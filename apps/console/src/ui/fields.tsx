import { Search } from 'lucide-react';
import { ToggleGroup } from 'radix-ui';
import { useId, type ComponentProps, type ReactNode } from 'react';
import styles from './fields.module.css';

interface Labelled {
  label: string;
  hint?: ReactNode;
  /** The label is only read out, as in a row of filters. */
  bare?: boolean;
}

export interface Option {
  value: string;
  name: string;
}

type Wiring = { id: string; className: string | undefined; 'aria-describedby': string | undefined };

function Field({ label, hint, bare, children }: Labelled & { children: (wiring: Wiring) => ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className={styles.field}>
      <label htmlFor={id} className={bare ? 'visually-hidden' : undefined}>
        {label}
      </label>
      {children({ id, className: styles.control, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

export function TextField({ label, hint, bare, ...rest }: Labelled & ComponentProps<'input'>): ReactNode {
  return <Field {...{ label, hint, bare }}>{(wiring) => <input autoComplete="off" {...wiring} {...rest} />}</Field>;
}

export function TextArea({ label, hint, bare, ...rest }: Labelled & ComponentProps<'textarea'>): ReactNode {
  return <Field {...{ label, hint, bare }}>{(wiring) => <textarea rows={4} {...wiring} {...rest} />}</Field>;
}

type SelectProps = Labelled & ComponentProps<'select'> & { options: Option[] };

export function Select({ label, hint, bare, options, ...rest }: SelectProps): ReactNode {
  return (
    <Field {...{ label, hint, bare }}>
      {(wiring) => (
        <select {...wiring} {...rest}>
          {options.map(({ value, name }) => (
            <option key={value} value={value}>
              {name}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

export function Checkbox({ label, hint, ...rest }: Omit<Labelled, 'bare'> & ComponentProps<'input'>): ReactNode {
  return (
    <label className={styles.checkbox}>
      <input type="checkbox" {...rest} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  onChange: (value: string) => void;
}

/** Narrows a list as one types. */
export function FilterField({ label, value, onChange }: ChoiceProps): ReactNode {
  return (
    <div className={styles.filter}>
      <Search />
      <input
        type="search"
        className={styles.control}
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={(event) => onChange(event.target.value)}
      />
    </div>
  );
}

/** One of a few, all in view. No option's value may be empty. */
export function Segments({ label, value, onChange, options }: ChoiceProps & { options: Option[] }): ReactNode {
  return (
    <ToggleGroup.Root
      type="single"
      aria-label={label}
      className={styles.segments}
      value={value}
      onValueChange={(chosen) => chosen && onChange(chosen)}
    >
      {options.map((option) => (
        <ToggleGroup.Item key={option.value} value={option.value}>
          {option.name}
        </ToggleGroup.Item>
      ))}
    </ToggleGroup.Root>
  );
}
