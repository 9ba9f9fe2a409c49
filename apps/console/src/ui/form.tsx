import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { refresh } from '../api/query-client.js';
import { Notice } from './states.js';

/** What a form's fields hold, by their `name`. */
export class Values {
  constructor(private readonly data: FormData) {}

  /** As typed. */
  raw(name: string): string {
    return this.all(name)[0] ?? '';
  }

  text(name: string): string {
    return this.raw(name).trim();
  }

  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  /** One item for each line that is not blank. */
  lines(name: string): string[] {
    return this.raw(name)
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
  }

  checked(name: string): boolean {
    return this.data.has(name);
  }

  all(name: string): string[] {
    return this.data.getAll(name).filter((value) => typeof value === 'string');
  }
}

interface FormProps {
  onSubmit: (values: Values) => Promise<unknown>;
  onDone?: () => void;
  buttons: (busy: boolean) => ReactNode;
  children?: ReactNode;
}

/** A refusal is shown above the buttons, and the fields keep what was typed. */
export function Form({ onSubmit, onDone, buttons, children }: FormProps): ReactNode {
  const { mutate, error, isPending } = useMutation({
    mutationFn: onSubmit,
    onSuccess: onDone,
    onSettled: () => void refresh(),
    gcTime: 0,
  });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        if (!isPending) mutate(new Values(new FormData(event.currentTarget)));
      }}
    >
      {children}
      {error && <Notice tone="danger">{error.message}</Notice>}
      {buttons(isPending)}
    </form>
  );
}
