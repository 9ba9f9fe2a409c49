import type { ReactNode } from 'react';
import { isCode } from '../../api/client.js';
import { Button, Confirm, Notice, useShow } from '../../ui/index.js';

/** Why a text was not saved. What looks like a secret may be an example, so that refusal can be overruled. */
export function Refusal({ error, overrule }: { error: Error; overrule: () => void }): ReactNode {
  const show = useShow();
  const question = (
    <Confirm
      title="Save what looks like a secret?"
      description="Everyone in the workspace, and their agents, will be able to read it. It stays in the history until it is redacted."
      action="Save anyway"
      onSubmit={() => Promise.resolve(overrule())}
    />
  );
  return (
    <Notice
      tone="danger"
      action={isCode(error, 'secret_detected') && <Button onClick={() => show(question)}>It is no secret</Button>}
    >
      {error.message} Your draft is kept.
    </Notice>
  );
}
