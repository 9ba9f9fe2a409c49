import { createContext, use } from 'react';

export interface Folds {
  /** Those that are not as they began. A row cannot hold this itself, since it is dropped when it leaves the view. */
  toggled: ReadonlySet<string>;
  toggle: (key: string) => void;
}

export const FoldsContext = createContext<Folds>({ toggled: new Set(), toggle() {} });

export function useFold(key: string, beginsOpen = false): [isOpen: boolean, toggle: () => void] {
  const { toggled, toggle } = use(FoldsContext);
  return [toggled.has(key) !== beginsOpen, () => toggle(key)];
}

export function withToggled(keys: ReadonlySet<string>, key: string): Set<string> {
  const next = new Set(keys);
  if (!next.delete(key)) next.add(key);
  return next;
}
