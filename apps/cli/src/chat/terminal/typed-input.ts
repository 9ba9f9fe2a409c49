import { Folds } from './folds.js';
import { addToHistory, readHistory } from './history.js';
import type { Controls, Input } from './input.js';
import { isCtrl, readKeyboard, suspend, type Stroke } from './keyboard.js';
import { LineEditor, type LineOptions } from './line-editor.js';
import type { Screen } from './screen.js';

/** A person at a terminal. */
export class TypedInput implements Input {
  readonly close: () => void;
  private readonly folds = new Folds();
  private readonly history = readHistory().map((text) => this.folds.fold(text));
  private editor?: LineEditor;
  /** Typed while no line was open. It goes to the next message, never to a question that the person had not seen. */
  private ahead: Stroke[] = [];
  private leavesOnCtrlC = false;

  constructor(
    private readonly screen: Screen,
    private readonly controls: Controls,
    private readonly complete: LineOptions['complete'],
  ) {
    this.close = readKeyboard(
      (stroke) => this.onStroke(stroke),
      () => controls.leave(),
    );
  }

  async readMessage(signal: AbortSignal): Promise<string | undefined> {
    const { history, complete } = this;
    const reading = this.edit({ prompt: '> ', history, complete }, signal);
    for (const stroke of this.ahead.splice(0)) this.onStroke(stroke);
    const { line, isEntered } = await reading;
    if (!isEntered) return void this.ahead.unshift({ pasted: line });
    const text = this.folds.unfold(line).trim();
    if (text !== '' && line !== history[0]) {
      history.unshift(line);
      addToHistory(text);
    }
    return text;
  }

  readonly readAnswer = async (prompt: string, signal: AbortSignal): Promise<string | undefined> => {
    const { line, isEntered } = await this.edit({ prompt }, signal);
    return isEntered ? this.folds.unfold(line).trim() : undefined;
  };

  hint(): string {
    const typed = this.typedAhead();
    return typed === '' ? 'Ctrl-C interrupts' : `Next: ${typed}`;
  }

  private typedAhead(): string {
    return this.ahead.reduce((typed, stroke) => {
      if ('pasted' in stroke) return typed + stroke.pasted;
      if (stroke.key.name === 'backspace') return typed.slice(0, -1);
      return typed + (stroke.text ?? '').replace(/[\r\n]/, '⏎').replace(/\p{Cc}/gu, '');
    }, '');
  }

  private edit(options: LineOptions, signal: AbortSignal): Promise<{ line: string; isEntered: boolean }> {
    return new Promise((resolve) => {
      if (signal.aborted) return resolve({ line: '', isEntered: false });
      const finish = (line: string, isEntered: boolean): void => {
        signal.removeEventListener('abort', giveUp);
        this.screen.setFooter(undefined);
        if (isEntered) this.screen.noteLine();
        this.editor = undefined;
        editor.close();
        resolve({ line, isEntered });
      };
      const giveUp = (): void => finish(editor.line, false);
      const prompt = this.screen.paint(options.prompt, 'bold');
      const editor = new LineEditor(this.screen.stream, { ...options, prompt }, (line) => finish(line, true));
      signal.addEventListener('abort', giveUp);
      this.editor = editor;
      this.screen.endLine();
      this.screen.setFooter(editor);
    });
  }

  private onStroke(stroke: Stroke): void {
    if (isCtrl(stroke, 'c')) return this.onCtrlC();
    this.leavesOnCtrlC = false;
    if (isCtrl(stroke, 'z')) {
      this.editor?.erase();
      suspend();
      this.editor?.draw();
    } else if (isCtrl(stroke, 'd') && !(this.editor ? this.editor.line : this.typedAhead())) this.controls.leave();
    else if (!this.editor) this.ahead.push(stroke);
    else if ('pasted' in stroke) this.editor.type(this.folds.fold(stroke.pasted));
    else this.editor.type(stroke.text, stroke.key);
  }

  private onCtrlC(): void {
    this.ahead = [];
    if (this.editor?.line) return this.editor.clear();
    if (this.controls.interrupt()) return;
    // Not at the first, which may have been meant for a turn that had just ended.
    if (this.leavesOnCtrlC) return this.controls.leave();
    this.leavesOnCtrlC = true;
    this.screen.line('Press Ctrl-C again, or Ctrl-D, to leave.', 'dim');
  }
}
