import type { Diagnostic } from '@codemirror/lint';
import { lazy, Suspense, type ReactNode } from 'react';
import { Loading } from '../ui/index.js';

export interface EditorProps {
  label: string;
  language: 'markdown' | 'yaml';
  value: string;
  onChange?: (value: string) => void;
  /** Called for Ctrl+S. */
  onSave?: () => void;
  problems?: Diagnostic[];
}

const CodeMirror = lazy(async () => ({ default: (await import('./code-mirror.js')).CodeMirror }));

/** With no `onChange`, it only shows. */
export function Editor(props: EditorProps): ReactNode {
  return (
    <Suspense fallback={<Loading />}>
      <CodeMirror {...props} />
    </Suspense>
  );
}
