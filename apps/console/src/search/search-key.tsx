import type { ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { usePaths } from '../shell/viewer.js';

export function SearchKey({ children }: { children: ReactNode }): ReactNode {
  return children;
}

export function useOpenSearch(): () => void {
  const [navigate, paths] = [useNavigate(), usePaths()];
  return () => void navigate(paths.search());
}
