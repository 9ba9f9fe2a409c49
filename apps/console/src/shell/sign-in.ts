import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import { withQuery, type Me } from '#libs/contract';
import { Api, isCode } from '../api/client.js';
import { useLastError } from '../api/last-error.js';
import { queryClient, refresh } from '../api/query-client.js';
import { forgetDrafts } from '../ui/storage.js';

const ME = ['me'];
const USUAL_MS = 15_000;
const IN_TROUBLE_MS = 2000;

interface SignIn {
  /** Stays when the sign-in ends or the server goes away, so that the page and what was typed there stay too. */
  me: Me | undefined;
  trouble: 'signed out' | 'unreachable' | undefined;
  error: Error | null;
}

/** Asks the server who is there: now and then, and often while it will not say. */
export function useSignIn(): SignIn {
  const query = useQuery({
    queryKey: ME,
    queryFn: () => new Api().get<Me>('/v1/me'),
    retry: false,
    refetchInterval: ({ state }) => (state.error ? IN_TROUBLE_MS : USUAL_MS),
  });
  const [{ data }, failure] = [query, useLastError(query)];
  const trouble = failure ? (isCode(failure, 'auth_required') ? 'signed out' : 'unreachable') : undefined;

  useEffect(() => (trouble ? () => void refresh() : undefined), [trouble]);
  // Another tab has signed in as someone else, who must not see what this one has read.
  const member = useRef<string>(undefined);
  useEffect(() => {
    member.current ??= data?.member.id;
    if (data && data.member.id !== member.current) location.reload();
  }, [data]);

  return { me: data, trouble, error: failure };
}

export function checkSignIn(): void {
  void queryClient.refetchQueries({ queryKey: ME }, { cancelRefetch: false });
}

/** Leads back to this page. */
export function signInUrl(): string {
  const here = (location.pathname + location.search).replaceAll('\\', '%5C');
  return withQuery('/auth/login', { return_to: here });
}

export async function signOut(): Promise<void> {
  await new Api().send('POST', '/auth/logout');
  forgetDrafts();
  location.assign('/');
}
