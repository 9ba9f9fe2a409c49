import { Check, Copy } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { IconButton } from './button.js';
import styles from './command.module.css';
import { toast } from './toasts.js';

const COPIED_MS = 1500;

/** One word of a POSIX shell, whatever it holds. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export const commandLine = (...words: string[]): string => ['carryover', ...words].map(shellWord).join(' ');

export function CopyButton({ text, label = 'Copy' }: { text: string; label?: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), COPIED_MS);
    } catch {
      toast('The browser did not allow copying. Select the text instead.', 'danger');
    }
  }
  return <IconButton icon={copied ? Check : Copy} label={copied ? 'Copied' : label} onClick={() => void copy()} />;
}

/** Text to paste elsewhere: a command, an address or a key. */
export function Command({ children }: { children: string }): ReactNode {
  return (
    <div className={styles.command}>
      <pre>{children}</pre>
      <CopyButton text={children} />
    </div>
  );
}
