import { useCallback, useState } from 'react';
import { useViewer } from '../shell/viewer.js';
import { DRAFT_PREFIX, stored } from './storage.js';

function read<Draft>(key: string): Draft | undefined {
  const saved = stored.get(key);
  return saved === undefined ? undefined : (JSON.parse(saved) as Draft);
}

/** What someone has typed and not sent. It outlives the tab and the sign-in, until it is set to undefined. */
export function useDraft<Draft>(subject: string): [Draft | undefined, (draft: Draft | undefined) => void] {
  const { tenant, member } = useViewer().me;
  const key = `${DRAFT_PREFIX}${tenant.id}:${member.id}:${subject}`;
  const [held, hold] = useState(() => ({ key, draft: read<Draft>(key) }));
  const save = useCallback(
    (draft: Draft | undefined) => {
      stored.set(key, JSON.stringify(draft));
      hold({ key, draft });
    },
    [key],
  );
  if (held.key === key) return [held.draft, save];
  const draft = read<Draft>(key);
  hold({ key, draft });
  return [draft, save];
}
