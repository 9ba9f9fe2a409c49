import type { UseQueryResult } from '@tanstack/react-query';
import { route, type ApprovalMode, type CatalogEntry, type ModelRef, type Thinking } from '#libs/contract';
import { useAll } from '../../api/hooks.js';
import { useWorkspace } from '../../shell/viewer.js';
import type { Option } from '../../ui/index.js';

export const APPROVAL_MODES: { value: ApprovalMode; name: string }[] = [
  { value: 'always-ask', name: 'Ask first' },
  { value: 'read-only', name: 'Only read' },
  { value: 'allow-all', name: 'Allow all' },
  { value: 'deny-all', name: 'No tools' },
];

export const THINKING_LEVELS: { value: Thinking; name: string }[] = [
  { value: 'off', name: 'No thinking' },
  { value: 'minimal', name: 'Minimal thinking' },
  { value: 'low', name: 'Low thinking' },
  { value: 'medium', name: 'Medium thinking' },
  { value: 'high', name: 'High thinking' },
];

/** Those of the active revision, unless another is named. */
export function useModels(revisionId?: string | null): UseQueryResult<CatalogEntry[]> {
  return useAll(route`/v1/workspaces/${useWorkspace().id}/models`, { revision_id: revisionId });
}

export const modelValue = ({ provider, id }: ModelRef): string => JSON.stringify({ provider, id });
export const modelOf = (value: string): ModelRef => JSON.parse(value) as ModelRef;

export function modelOptions(models: ModelRef[]): Option[] {
  const isShared = (id: string): boolean => models.filter((model) => model.id === id).length > 1;
  return models.map((model) => ({
    value: modelValue(model),
    name: isShared(model.id) ? `${model.provider}/${model.id}` : model.id,
  }));
}
