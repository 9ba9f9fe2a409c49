import type { Recorder } from '#libs/contract';
import { claudeCodeRecorder } from './claude-code/recorder.js';
import { codexRecorder } from './codex/recorder.js';
import { cursorRecorder } from './cursor/recorder.js';
import { geminiRecorder } from './gemini-cli/recorder.js';
import { opencodeRecorder } from './opencode/recorder.js';
import { piRecorder } from './pi/recorder.js';

// Listed apart from the connectors, whose dependencies a hook must not load.
const RECORDERS: Recorder[] = [
  claudeCodeRecorder,
  codexRecorder,
  cursorRecorder,
  geminiRecorder,
  opencodeRecorder,
  piRecorder,
];

export function findRecorder(harness: string): Recorder | undefined {
  return RECORDERS.find((recorder) => recorder.harness === harness);
}
