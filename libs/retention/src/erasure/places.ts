// Every column that can hold users' text. A test lists the schema's others, each with the reason why it cannot.

export type ColumnKind = 'text' | 'list' | 'json';

export interface Place {
  table: string;
  /** Its primary key, after the tenant. */
  key: string[];
  columns: Record<string, ColumnKind>;
  /** The column whose id a report gives, if not the key's first. */
  subject?: string;
  /** Other columns that its cleaning needs. */
  also?: string[];
  /** Carryover may have cut its text short. */
  isClipped?: true;
  /** Reported and left as it is: it is immutable, or says who has access to what. */
  isKept?: true;
}

const all = (kind: ColumnKind, ...names: string[]): Place['columns'] =>
  Object.fromEntries(names.map((name) => [name, kind]));

/** What others are derived from comes first. */
export const PLACES = [
  // Before versions, whose old hashes are in these rows' fingerprints.
  { table: 'memory_conflicts', key: ['id'], columns: all('text', 'path', 'content'), also: ['store_id'] },
  {
    table: 'memory_versions',
    key: ['id'],
    columns: all('text', 'path', 'content'),
    subject: 'memory_id',
    also: ['store_id', 'memory_id', 'content_sha256'],
  },
  {
    table: 'memories',
    key: ['id'],
    columns: {
      ...all('text', 'path', 'title', 'branch', 'commit'),
      ...all('list', 'tags', 'links', 'supersedes', 'files'),
    },
    also: ['store_id'],
    isClipped: true,
  },
  { table: 'memory_stores', key: ['id'], columns: { ...all('text', 'name', 'description'), metadata: 'json' } },
  { table: 'memory_links', key: ['id'], columns: all('json', 'settings', 'state', 'skipped') },
  {
    table: 'session_events',
    key: ['session_id', 'seq'],
    columns: { ...all('text', 'type', 'key'), payload: 'json' },
    isClipped: true,
  },
  { table: 'work_notes', key: ['session_id'], columns: { notes: 'json' }, isClipped: true },
  {
    table: 'sessions',
    key: ['id'],
    columns: {
      ...all('text', 'title', 'prompt_title', 'group_name', 'external_id', 'cwd', 'git_root', 'subpath', 'branch'),
      ...all('json', 'metadata', 'forked_from', 'harness_model', 'hosting', 'run'),
    },
    isClipped: true,
  },
  {
    table: 'handoffs',
    key: ['id'],
    columns: {
      ...all('text', 'goal', 'summary', 'cwd', 'subpath', 'folder', 'branch', 'decline_reason'),
      ...all('list', 'next_steps', 'open_questions', 'files_touched'),
    },
    also: ['workspace_id'],
    isClipped: true,
  },
  { table: 'handoff_receipts', key: ['session_id', 'handoff_id'], columns: { briefing_id: 'text' } },
  {
    table: 'search_documents',
    key: ['collection_key', 'number'],
    columns: { ...all('text', 'path', 'title', 'text', 'branch'), tags: 'list' },
    subject: 'subject_id',
    also: ['subject_id'],
    isClipped: true,
  },
  { table: 'projects', key: ['id'], columns: { ...all('text', 'name', 'remote'), added_remotes: 'list' } },
  { table: 'agent_versions', key: ['agent_id', 'version'], columns: { definition: 'json' } },
  { table: 'environments', key: ['id'], columns: { ...all('text', 'name', 'description'), metadata: 'json' } },
  { table: 'pollers', key: ['environment_id', 'worker_sha256'], columns: all('text', 'name', 'runner_id') },
  { table: 'work_items', key: ['id'], columns: { runner_id: 'text', ...all('json', 'stores', 'metadata') } },
  {
    table: 'capture_reports',
    key: ['member_id', 'id'],
    columns: { ...all('text', 'name', 'client_version', 'trouble'), harnesses: 'json' },
  },
  { table: 'probe_results', key: ['workspace_id', 'revision_id'], columns: { checks: 'json' } },
  { table: 'credentials', key: ['id'], columns: { name: 'text' } },

  { table: 'members', key: ['id'], columns: all('text', 'email', 'name'), isKept: true },
  { table: 'invitations', key: ['id'], columns: { email: 'text' }, isKept: true },
  { table: 'group_rules', key: ['id'], columns: { trait: 'text' }, isKept: true },
  { table: 'workspaces', key: ['id'], columns: { name: 'text', remotes: 'list' }, isKept: true },
  {
    table: 'workspace_revisions',
    key: ['workspace_id', 'id'],
    columns: { descriptor: 'json' },
    subject: 'id',
    isKept: true,
  },
  { table: 'workspace_secrets', key: ['workspace_id', 'name'], columns: { name: 'text' }, isKept: true },
  {
    table: 'audit_entries',
    key: ['id'],
    columns: { ...all('text', 'actor', 'subject_id'), details: 'json' },
    isKept: true,
  },
] as const satisfies Place[];

export type Table = (typeof PLACES)[number]['table'];
