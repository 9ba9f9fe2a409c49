import type { ReactNode } from 'react';
import { plural, type AuditAction, type AuditEntry, type CredentialKind } from '#libs/contract';
import { useStores } from '../api/lookups.js';
import { nameOf, useMembers, useWorkspaces } from '../team/lookups.js';
import { SENTENCES } from './audit-sentences.js';

/** Of members, workspaces and stores, by id. */
export type Names = Map<string, string>;

const ID = /^[a-z]+_([0-9a-z]{8})[0-9a-z]{16}$/;
const CREDENTIALS: Record<CredentialKind, string> = {
  key: 'an API key',
  cli: 'a machine’s token',
  mcp: 'an MCP client’s token',
  browser: 'a browser sign-in',
  environment: 'a runner key',
  work: 'a work token',
};

export const SYSTEM_ACTORS = new Map(
  Object.entries({ operator: 'Operator', provider: 'Identity provider', retention: 'Retention' }),
);

export function useNames(): Names {
  const members = (useMembers().data ?? []).map((member) => ({ id: member.id, name: nameOf(member) }));
  const named = [...members, ...(useWorkspaces().data?.data ?? []), ...(useStores().data ?? [])];
  return new Map(named.map(({ id, name }) => [id, name]));
}

export const actorOf = ({ actor }: AuditEntry): string => SYSTEM_ACTORS.get(actor) ?? nameOf({ email: actor });

/** As in `workspace_ids` to `workspaces`. */
export const labelOf = (field: string): string => field.replace(/_id(s?)$/, '$1').replaceAll('_', ' ');

/** A detail as text, with names for the ids that have one. */
export function wordsOf(value: unknown, names: Names): string {
  if (typeof value === 'string') return names.get(value) ?? nameOf({ email: value });
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (Array.isArray(value)) return value.map((item) => wordsOf(item, names)).join(', ');
  return value === null || value === undefined ? '' : JSON.stringify(value);
}

/** An id that has no name is cut to the start by which the CLI knows it. */
export const shortWordsOf = (value: unknown, names: Names): string => wordsOf(value, names).replace(ID, '$1') || 'none';

function slotsOf({ details, subject_id }: AuditEntry): Record<string, unknown> {
  const { kind, name, email, subject, group, email_domain, rows } = details;
  const credential = CREDENTIALS[kind as CredentialKind] as string | undefined;
  return {
    ...details,
    subject: subject_id,
    person: email ?? subject,
    trait: group ?? email_domain,
    audience: details.with === 'workspace' ? 'its whole workspace' : details.with,
    credential: typeof name === 'string' ? `${credential} “${name}”` : credential,
    records: plural(Number(rows), 'record'),
    settings: Object.keys(details).map((field) => labelOf(field.replace(/_(seconds|bytes)$/, ''))),
  };
}

/** An action that is newer than this console is shown by its name. */
export function Sentence({ entry, names }: { entry: AuditEntry; names: Names }): ReactNode {
  const slots = slotsOf(entry);
  const sentence = (SENTENCES[entry.action as AuditAction] as string | undefined) ?? entry.action;
  return sentence
    .split(/\{(\w+)\}/)
    .map((piece, index) =>
      index % 2 === 0 ? piece : <strong key={index}>{shortWordsOf(slots[piece], names)}</strong>,
    );
}
