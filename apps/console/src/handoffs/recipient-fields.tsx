import type { ReactNode } from 'react';
import { useColleagues } from '../api/lookups.js';
import { useViewer } from '../shell/viewer.js';
import { harnessName, Notice, Select } from '../ui/index.js';
import styles from './handoffs.module.css';

const ANYONE = 'anyone';
/** Those that are briefed, and so can receive one. */
const RECEIVERS = ['claude-code', 'codex', 'gemini-cli', 'opencode', 'pi', 'cursor'];
const AGENTS = [{ value: '', name: 'Any agent' }, ...RECEIVERS.map((value) => ({ value, name: harnessName(value) }))];

export interface Address {
  /** Empty until it is chosen, so that nothing goes to the whole workspace by default. */
  to: string;
  harness: string;
}

export function toRecipient({ to, harness }: Address): { to_user: string | null; to_harness: string | null } {
  return { to_user: to === ANYONE ? null : to, to_harness: harness || null };
}

interface RecipientFieldsProps {
  address: Address;
  onChange: (changes: Partial<Address>) => void;
}

export function RecipientFields({ address, onChange }: RecipientFieldsProps): ReactNode {
  const { me } = useViewer();
  const { data: members = [], error } = useColleagues();
  const people = members
    .filter(({ kind, status, role }) => kind === 'person' && status === 'active' && role !== 'viewer')
    .map(({ id, email }) => ({ value: id, name: id === me.member.id ? `${email} (you)` : email }))
    .toSorted((a, b) => a.name.localeCompare(b.name));
  const options = [{ value: '', name: 'Choose…' }, ...people, { value: ANYONE, name: 'Anyone in the workspace' }];
  return (
    <>
      <div className={styles.pair}>
        <Select
          label="To"
          required
          options={options}
          value={address.to}
          onChange={({ target }) => onChange({ to: target.value })}
        />
        <Select
          label="Agent"
          options={AGENTS}
          value={address.harness}
          onChange={({ target }) => onChange({ harness: target.value })}
        />
      </div>
      {error && <Notice tone="danger">Your teammates could not be listed. {error.message}</Notice>}
    </>
  );
}
