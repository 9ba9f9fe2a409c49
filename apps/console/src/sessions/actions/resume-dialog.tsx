import { useState, type ReactNode } from 'react';
import type { Session } from '#libs/contract';
import { useWorkspaceFlag } from '../../shell/viewer.js';
import { Command, commandLine, Dialog, harnessName, Select } from '../../ui/index.js';

const TARGETS = [
  ...['claude-code', 'codex', 'gemini-cli', 'opencode', 'pi'].map((value) => ({ value, name: harnessName(value) })),
  { value: 'hosted', name: 'Carryover’s terminal chat' },
];

export function ResumeDialog({ session }: { session: Session }): ReactNode {
  const workspace = useWorkspaceFlag();
  const own = TARGETS.find(({ value }) => value === session.harness && session.kind === 'attached');
  const [target, setTarget] = useState(own?.value ?? 'hosted');
  return (
    <Dialog
      title="Resume in a harness"
      description="Run this in a checkout of the project, on any machine where you are signed in."
    >
      <Select label="Harness" options={TARGETS} value={target} onChange={(event) => setTarget(event.target.value)} />
      <Command>{commandLine('resume', session.id, '--in', target, ...workspace)}</Command>
      <p className="muted">Only the conversation travels. You are told if the branch, commit or files differ.</p>
    </Dialog>
  );
}
