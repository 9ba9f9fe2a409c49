// A member's sessions are a collection of their own, so that searching them reads nothing of a colleague's.

export const sessionsCollection = (workspaceId: string, ownerId: string): string =>
  `sessions/${workspaceId}/${ownerId}`;

export const handoffsCollection = (workspaceId: string): string => `handoffs/${workspaceId}`;
