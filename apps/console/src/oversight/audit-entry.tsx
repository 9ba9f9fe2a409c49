import type { ReactNode } from 'react';
import { route, type AuditEntry } from '#libs/contract';
import { Dialog, Facts, LinkButton, useClose } from '../ui/index.js';
import { actorOf, labelOf, Sentence, useNames, wordsOf } from './audit-words.js';

const capitalised = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);
const code = (text: string | null): ReactNode => text && <code>{text}</code>;

export function EntryDialog({ entry }: { entry: AuditEntry }): ReactNode {
  const [names, close] = [useNames(), useClose()];
  const details = Object.entries(entry.details).map(
    ([field, value]) => [capitalised(labelOf(field)), wordsOf(value, names)] as const,
  );
  const origin = {
    'Done by': actorOf(entry),
    Time: new Date(entry.created_at).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'long' }),
    Action: code(entry.action),
    'Acted on': code(entry.subject_id),
    Credential: code(entry.api_key_id),
    'From address': code(entry.address),
    Request: code(entry.request_id),
  };
  return (
    <Dialog title="Audit entry" description={<Sentence entry={entry} names={names} />}>
      <Facts facts={{ ...Object.fromEntries(details), ...origin }} />
      {entry.subject_id && (
        <div>
          <LinkButton to={route`/tenant/audit?subject=${entry.subject_id}`} onClick={close}>
            Show every entry about this
          </LinkButton>
        </div>
      )}
    </Dialog>
  );
}
