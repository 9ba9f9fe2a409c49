import { ApiError, type ApiClient } from '#libs/client';
import { shortId, type Session } from '#libs/contract';
import { ownMemberId } from '../sessions/lookup.js';
import { explainNoModel } from './no-model.js';
import { findFolder, placeIn, type Placement } from './place.js';
import { sessionPath } from './start.js';

/** The folder that the chat was started in, and whether --cwd named it. */
export interface Home {
  folder: string;
  isChosen: boolean;
}

export interface Resumption {
  session: Session;
  /** What the person should know of how it was resumed. */
  notes: string[];
}

/** A conversation is full of its folder's paths, so it goes on there. But a colleague never chooses where tools run. */
export function folderFor(target: Session, isOwn: boolean, home: Home): string {
  const hadFolder = target.kind === 'attached' || target.workdir !== null;
  return (isOwn && hadFolder && !home.isChosen && findFolder(target.cwd)) || home.folder;
}

function describeFolder(target: Session, folder: string, home: Home): string[] {
  if (folder !== target.cwd) return [`It worked in ${target.cwd} before. Its tools now run in ${folder}.`];
  return folder === home.folder ? [] : [`Its tools run in its own folder, ${folder}, not in ${home.folder}.`];
}

/** Resumes the session itself, or else says why that cannot be. */
async function adopt(api: ApiClient, target: Session, placement: Placement): Promise<string | undefined> {
  try {
    await api.post(`${sessionPath(target)}/resume`, { ...placement, git: undefined, hosted: true, take_over: true });
    return undefined;
  } catch (error) {
    const code = error instanceof ApiError && error.code;
    if (code === 'session_live') return `is still open in ${target.harness}`;
    if (code === 'session_read_only') return 'is read-only';
    throw error;
  }
}

async function place(api: ApiClient, target: Session, home: Home): Promise<Resumption> {
  const isOwn = target.owner.id === (await ownMemberId(api));
  const placement = await placeIn(folderFor(target, isOwn, home));
  const notes = describeFolder(target, placement.cwd, home);
  const obstacle = isOwn ? await adopt(api, target, placement) : `is ${target.owner.email}'s`;
  if (obstacle) {
    const session = await api.post<Session>(`${sessionPath(target)}/fork`, placement);
    return { session, notes: [`${shortId(target.id)} ${obstacle}, so this is a fork of it.`, ...notes] };
  }
  const wasInTurn = target.kind === 'hosted' && (target.status !== 'idle' || target.waiting_for.length > 0);
  if (wasInTurn) notes.push('It was in the middle of a turn, which goes on here.');
  return { session: await api.get<Session>(sessionPath(target)), notes };
}

export function demandConversation({ id, prompt_count: prompts }: Session): void {
  if (prompts === 0) throw new Error(`The session ${shortId(id)} has no conversation to resume.`);
}

/** Places `target`, or a fork of it, on a new runner id of ours. If that fails, nothing has changed. */
export async function resume(api: ApiClient, target: Session, home: Home): Promise<Resumption> {
  demandConversation(target);
  return place(api, target, home).catch((error: unknown) => explainNoModel(error, api, target.model ?? undefined));
}
