import type { UseMutationResult } from '@tanstack/react-query';
import type { HostedInput, Session } from '#libs/contract';
import { isCode } from '../../api/client.js';
import { useAction, useApi } from '../../api/hooks.js';
import { apiPathOf } from '../session.js';

/** What has been answered elsewhere meanwhile needs no word: the transcript shows how. */
export function useSend(session: Session): UseMutationResult<unknown, Error, HostedInput> {
  const api = useApi();
  return useAction((event: HostedInput) =>
    api.post(`${apiPathOf(session)}/events`, { events: [event] }).catch((error: unknown) => {
      if (!isCode(error, 'answer_not_pending')) throw error;
    }),
  );
}
