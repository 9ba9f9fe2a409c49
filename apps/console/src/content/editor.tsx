import { lazy, Suspense, type ReactNode } from 'react';
import { Loading } from '../ui/index.js';
import type { EditorProps } from './code-mirror.js';

const CodeMirror = lazy(async () => ({ default: (await import('./code-mirror.js')).CodeMirror }));

/** With no `onChange`, it only shows. */
export function Editor(props: EditorProps): ReactNode {
  return (
    <Suspense fallback={<Loading />}>
      <CodeMirror {...props} />
    </Suspense>
  );
}
