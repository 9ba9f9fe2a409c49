import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { markdownLanguage } from '@codemirror/lang-markdown';
import { yaml, yamlFrontmatter } from '@codemirror/lang-yaml';
import { HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics, type Diagnostic } from '@codemirror/lint';
import { Annotation, EditorState } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { STYLE_NONCE } from '../ui/nonce.js';

export interface EditorProps {
  label: string;
  language: 'markdown' | 'yaml';
  value: string;
  onChange?: (value: string) => void;
  /** Called for Ctrl+S. */
  onSave?: () => void;
  problems?: Diagnostic[];
}

const FromOutside = Annotation.define<true>();

const look = [
  EditorView.theme({
    '&': { minHeight: 'var(--editor-height, 240px)', height: '100%', fontSize: '0.8125rem' },
    '&.cm-focused': { outline: '2px solid var(--link)', outlineOffset: '-2px', borderRadius: 'var(--radius)' },
    '.cm-scroller': { flex: 1, fontFamily: 'var(--mono)', fontVariantLigatures: 'none', lineHeight: 1.6 },
    '.cm-content': { padding: '10px 0', caretColor: 'var(--text)' },
    '.cm-gutters': { minWidth: '36px', justifyContent: 'end', border: 0, background: 'none', color: 'var(--muted)' },
    // Its own underline is a `data:` image, which the content security policy refuses.
    '.cm-lintRange-error': { backgroundImage: 'none', textDecoration: 'underline wavy var(--danger)' },
    '.cm-tooltip': {
      border: 0,
      borderRadius: 'var(--radius)',
      background: 'var(--raised)',
      boxShadow: 'var(--shadow)',
    },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.heading, tags.strong], fontWeight: 650 },
      { tag: tags.emphasis, fontStyle: 'italic' },
      { tag: [tags.propertyName, tags.link], color: 'var(--link)' },
      { tag: [tags.string, tags.monospace], color: 'var(--success)' },
      { tag: [tags.comment, tags.meta], color: 'var(--muted)' },
    ]),
  ),
];

/** Tab is left to the browser, so that the keyboard can leave the editor. */
export function CodeMirror({ label, language, value, onChange, onSave, problems }: EditorProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const isReadOnly = !onChange;
  const initial = useEffectEvent(() => value);
  // At once, or Ctrl+S straight after a key would save the text without it.
  const change = useEffectEvent((text: string) => flushSync(() => onChange?.(text)));
  const save = useEffectEvent(() => onSave?.());

  useEffect(() => {
    const extensions = [
      EditorView.cspNonce.of(STYLE_NONCE),
      EditorView.contentAttributes.of({ 'aria-label': label, tabindex: '0' }),
      EditorState.readOnly.of(isReadOnly),
      EditorView.lineWrapping,
      lineNumbers(),
      history(),
      keymap.of([{ key: 'Mod-s', run: () => (save(), true) }, ...defaultKeymap, ...historyKeymap]),
      language === 'yaml' ? yaml() : yamlFrontmatter({ content: markdownLanguage }),
      look,
      EditorView.updateListener.of(({ docChanged, state, transactions }) => {
        if (docChanged && !transactions.some((one) => one.annotation(FromOutside))) change(state.sliceDoc());
      }),
    ];
    const editor = (view.current = new EditorView({ parent: parent.current!, doc: initial(), extensions }));
    return () => editor.destroy();
  }, [label, language, isReadOnly]);

  useEffect(() => {
    const { state } = view.current!;
    const insert = state.toText(value);
    if (insert.eq(state.doc)) return;
    view.current!.dispatch({ changes: { from: 0, to: state.doc.length, insert }, annotations: FromOutside.of(true) });
  }, [value]);

  useEffect(() => {
    const { state } = view.current!;
    const inText = (problems ?? []).filter(({ to }) => to <= state.doc.length);
    view.current!.dispatch(setDiagnostics(state, inText));
  }, [problems]);

  return <div ref={parent} style={{ flex: 1, minWidth: 0, minHeight: 0 }} />;
}
