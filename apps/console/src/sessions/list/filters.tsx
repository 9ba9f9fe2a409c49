import type { ReactNode } from 'react';
import { HARNESSES } from '#libs/contract';
import { useProjects } from '../../api/lookups.js';
import { useViewer } from '../../shell/viewer.js';
import { Checkbox, FilterField, harnessName, Segments, Select, type Option } from '../../ui/index.js';
import { GROUPINGS } from './groups.js';
import styles from './list.module.css';

export const NO_FILTERS = { title: '', scope: 'mine', project: '', harness: '', state: '', archived: '' };
export type Filters = typeof NO_FILTERS & { by: string };

const SCOPES = [
  { value: 'mine', name: 'Mine and shared' },
  { value: 'owned', name: 'Mine' },
  { value: 'shared', name: 'Shared' },
];
const STATES = [
  { value: '', name: 'Any state' },
  { value: 'open', name: 'Open' },
  { value: 'closed', name: 'Closed' },
  { value: 'failed', name: 'Failed' },
  { value: 'finalized', name: 'Finalized' },
];
const HARNESS_OPTIONS = [
  { value: '', name: 'Any harness' },
  ...['carryover', ...HARNESSES].map((value) => ({ value, name: harnessName(value) })),
];

interface FilterBarProps {
  filters: Filters;
  change: (changes: Partial<Filters>) => void;
}

export function FilterBar({ filters, change }: FilterBarProps): ReactNode {
  const scopes = useViewer().can('session.oversee') ? [...SCOPES, { value: 'all', name: 'Everyone’s' }] : SCOPES;
  const projects = (useProjects().data ?? []).map(({ id, name }) => ({ value: id, name }));
  const select = (name: keyof Filters, label: string, options: Option[]): ReactNode => (
    <Select
      bare
      {...{ label, options }}
      value={filters[name]}
      onChange={(event) => change({ [name]: event.target.value })}
    />
  );
  return (
    <div className={styles.filters}>
      <div className="row">
        <FilterField label="Filter by title" value={filters.title} onChange={(title) => change({ title })} />
        <Segments label="Whose" options={scopes} value={filters.scope} onChange={(scope) => change({ scope })} />
      </div>
      <div className="row">
        {select('project', 'Project', [{ value: '', name: 'Any project' }, ...projects])}
        {select('harness', 'Harness', HARNESS_OPTIONS)}
        {select('state', 'State', STATES)}
        <Checkbox
          label="Show archived"
          checked={filters.archived !== ''}
          onChange={({ target }) => change({ archived: target.checked ? 'true' : '' })}
        />
        <div className={styles.grouping}>{select('by', 'Grouping', GROUPINGS)}</div>
      </div>
    </div>
  );
}
