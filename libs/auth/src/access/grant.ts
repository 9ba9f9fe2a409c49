import { AppError, forbidden, notFound } from '#libs/platform';

/** What a runner's credential is for: an environment's queue or, with `work`, one item of it. */
export interface Grant {
  environmentId: string;
  work?: {
    id: string;
    sessionId: string;
    stores: Record<string, 'read_write' | 'read_only'>;
    /** It only ever moves on, and each stage reaches less. */
    stage: 'held' | 'fenced' | 'stopped';
  };
}

/** The kinds of route that are open to runners. */
export type RunnerRoute = 'queue' | 'lease' | 'session' | 'store.read' | 'store.write' | 'store.hand_in';

type Params = Partial<Record<'environment' | 'work' | 'id' | 'store', unknown>>;

/** An object that the grant does not name is not found, like any other that is out of reach. */
export function demandGranted({ environmentId, work }: Grant, route: RunnerRoute | undefined, params: Params): void {
  const isOfQueue = route === 'queue' || route === 'lease';
  if (!route || !(work || isOfQueue)) throw forbidden("A runner's key does not reach this.");
  if (isOfQueue) {
    if (params.environment !== environmentId) throw notFound('Environment');
    if (work && route === 'queue') throw forbidden("This needs the environment's key.");
    if (work && params.work !== work.id) throw notFound('Work item');
  } else if (route === 'session') {
    if (params.id !== work?.sessionId) throw notFound('Session');
    if (work?.stage !== 'held') throw new AppError('lease_lost');
  } else {
    const access = new Map<unknown, string>(Object.entries(work?.stores ?? {})).get(params.store);
    if (!access) throw notFound('Memory store');
    if (route !== 'store.read' && access === 'read_only') throw forbidden('The store is attached read-only.');
    if (route !== 'store.hand_in' && work?.stage === 'stopped') throw new AppError('lease_lost');
  }
}
