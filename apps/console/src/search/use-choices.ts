import { Plug, Plus, Search, type LucideIcon } from 'lucide-react';
import type { SearchHit, SearchResults } from '#libs/contract';
import { useGet } from '../api/hooks.js';
import { pathsIn, type Paths } from '../paths.js';
import { TENANT_SECTION, workspaceSections, type Section } from '../shell/navigation.js';
import { useViewer } from '../shell/viewer.js';
import { useSettled } from '../ui/index.js';
import { addressOf } from './hit.js';

const HITS = 8;
const SETTLE_MS = 120;

export type Choice = { to: string } & ({ hit: SearchHit } | { name: string; icon: LucideIcon; note?: string });

interface Choices {
  choices: Choice[];
  /** The hits are those of an earlier text. */
  isBehind: boolean;
  status: string;
}

function placesIn(paths: Paths | undefined): Section['places'] {
  if (!paths) return TENANT_SECTION.places;
  return [
    ...[...workspaceSections(paths), TENANT_SECTION].flatMap(({ places }) => places),
    { name: 'New handoff', to: `${paths.handoffs}/new`, icon: Plus, needs: 'handoff.use' },
    { name: 'Connect an agent', to: paths.connect, icon: Plug, needs: 'session.use' },
  ];
}

/** The views with a word that starts so, then the hits, then the way to all of them. */
export function useChoices(text: string): Choices {
  const { workspace, can } = useViewer();
  const paths = workspace && pathsIn(workspace.name);
  const q = useSettled(text, SETTLE_MS);
  const enabled = Boolean(paths && q);
  const { data, error, isPlaceholderData, isPending } = useGet<SearchResults>(
    '/v1/search',
    { q, limit: HITS },
    { enabled, keep: true },
  );
  const views = placesIn(paths)
    .filter(({ name, needs }) => (!needs || can(needs)) && ` ${name}`.toLowerCase().includes(` ${text.toLowerCase()}`))
    .map(({ name, to, icon }) => ({ name, to, icon, note: 'Go to' }));
  if (!paths || !text)
    return { choices: views, isBehind: false, status: views.length > 0 ? '' : 'No view has that name.' };

  const hits = (enabled && data ? data.data : []).map((hit) => ({ hit, to: addressOf(hit, paths) }));
  const isBehind = q !== text || isPlaceholderData || isPending;
  const nothing = isBehind ? 'Searching…' : 'No memory, session or handoff matches.';
  return {
    choices: [...views, ...hits, { name: `All results for “${text}”`, to: paths.search(text), icon: Search }],
    isBehind,
    status: error?.message ?? (hits.length > 0 ? '' : nothing),
  };
}
