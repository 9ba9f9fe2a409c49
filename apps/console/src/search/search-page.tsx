import { Search, SearchX } from 'lucide-react';
import { useMemo, type ReactNode } from 'react';
import { Link } from 'react-router';
import { LIMITS, plural, type SearchResults } from '#libs/contract';
import { useGet } from '../api/hooks.js';
import { useColleagues, useProjects } from '../api/lookups.js';
import { daysFromNow } from '../numbers.js';
import { usePaths } from '../shell/viewer.js';
import {
  Card,
  Checkbox,
  Empty,
  Loaded,
  Notice,
  Page,
  Segments,
  Select,
  TextField,
  useFilters,
  useSettled,
  type Option,
} from '../ui/index.js';
import { addressOf, Hit } from './hit.js';
import styles from './search.module.css';

const MOST_HITS = 50;
const DEFAULTS = { q: '', type: 'all', project: '', person: '', days: '', ended: '' };
const TYPES = [
  { value: 'all', name: 'All' },
  { value: 'memory', name: 'Memory' },
  { value: 'session', name: 'Sessions' },
  { value: 'handoff', name: 'Handoffs' },
];
const AGES = [
  { value: '1', name: 'Past day' },
  { value: '7', name: 'Past week' },
  { value: '30', name: 'Past month' },
];

function sinceOf(days: string): string | undefined {
  return AGES.some(({ value }) => value === days) ? daysFromNow(-Number(days)) : undefined;
}

export function SearchPage(): ReactNode {
  const [{ q: text, type, project, person, days, ended }, change] = useFilters(DEFAULTS);
  const q = useSettled(text.trim());
  const since = useMemo(() => sinceOf(days), [days]);
  const query = { q, type: type === 'all' ? '' : type, project, person, since, limit: MOST_HITS };
  const withEnded = { ...query, include_expired: ended, include_superseded: ended };
  const results = useGet<SearchResults>('/v1/search', withEnded, { enabled: q !== '', keep: true });
  return (
    <Page title="Search" description="The workspace’s memory, and the sessions and handoffs that you may see.">
      <TextField
        label="Search for"
        bare
        type="search"
        autoFocus
        placeholder="Words, an identifier, or an error in double quotes"
        maxLength={LIMITS.searchQuery}
        value={text}
        onChange={({ target }) => change({ q: target.value })}
      />
      <Filters />
      {q ? (
        <Loaded query={results}>{(found) => <Results {...found} />}</Loaded>
      ) : (
        <Empty icon={Search} title="Type to search">
          A hit needs only one of your words. What is in double quotes must occur as typed.
        </Empty>
      )}
    </Page>
  );
}

function Filters(): ReactNode {
  const [filters, change] = useFilters(DEFAULTS);
  const projects = (useProjects().data ?? []).map(({ id, name }) => ({ value: id, name }));
  const people = (useColleagues().data ?? []).map(({ id, email }) => ({ value: id, name: email }));
  const select = (name: keyof typeof DEFAULTS, label: string, any: string, options: Option[]): ReactNode => (
    <Select
      label={label}
      bare
      options={[{ value: '', name: any }, ...options]}
      value={filters[name]}
      onChange={({ target }) => change({ [name]: target.value })}
    />
  );
  return (
    <div className="row">
      <Segments label="Kind" options={TYPES} value={filters.type} onChange={(type) => change({ type })} />
      {select('project', 'Project', 'Any project', projects)}
      {select('person', 'Person', 'Anyone', people)}
      {select('days', 'Age', 'Any time', AGES)}
      <Checkbox
        label="Also expired and superseded"
        checked={filters.ended === 'true'}
        onChange={({ target }) => change({ ended: target.checked ? 'true' : '' })}
      />
    </div>
  );
}

function Results({ data: hits, warnings }: SearchResults): ReactNode {
  const paths = usePaths();
  return (
    <>
      {warnings.map(({ code, message }) => (
        <Notice key={code} tone="warning">
          {message}
        </Notice>
      ))}
      <small role="status" className={hits.length > 0 ? 'muted' : 'visually-hidden'}>
        {hits.length < MOST_HITS
          ? plural(hits.length, 'result')
          : `The best ${MOST_HITS} results. Narrow the search for others.`}
      </small>
      {hits.length === 0 ? (
        <Empty icon={SearchX} title="Nothing matches">
          Try other words or fewer filters. A teammate’s session is searched only once they share it.
        </Empty>
      ) : (
        <Card flush>
          <ol aria-label="Results" className={styles.results}>
            {hits.map((hit) => (
              <li key={hit.id}>
                <Link to={addressOf(hit, paths)} className={styles.result}>
                  <Hit hit={hit} />
                </Link>
              </li>
            ))}
          </ol>
        </Card>
      )}
    </>
  );
}
