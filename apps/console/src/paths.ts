import { route } from '#libs/contract';

/** The addresses that one part of the console gives to another. */
export function pathsIn(workspace: string) {
  const home = route`/w/${workspace}`;
  return {
    home,
    connect: `${home}/connect`,
    sessions: `${home}/sessions`,
    /** With `seq`, it opens at that event. */
    session: (id: string, seq?: number) => home + route`/sessions/${id}` + (seq ? `?seq=${seq}` : ''),
    handoffs: `${home}/handoffs`,
    handoff: (id: string) => home + route`/handoffs/${id}`,
    stores: `${home}/memory`,
    store: (store: string) => home + route`/memory/${store}`,
    memory: (store: string, id: string) => home + route`/memory/${store}/${id}`,
    version: (store: string, memory: string, id: string) => home + route`/memory/${store}/${memory}/history/${id}`,
    conflicts: (store: string) => home + route`/memory/${store}/conflicts`,
    conflict: (store: string, id: string) => home + route`/memory/${store}/conflicts/${id}`,
    search: (text = '') => `${home}/search` + (text && route`?q=${text}`),
    settings: `${home}/settings`,
    revision: (id: string) => home + route`/settings/revisions/${id}`,
    links: `${home}/links`,
    runners: `${home}/runners`,
    usage: `${home}/usage`,
  };
}
export type Paths = ReturnType<typeof pathsIn>;
