// What `login` and `logout` both do with the sign-in that is there.
import {
  ApiClient,
  ApiError,
  flush,
  isToken,
  messageOf,
  NotSignedInError,
  readBacklog,
  readSavedSignIn,
  readStatus,
  Spool,
  type SignIn,
} from '#libs/client';
import { findRecorder } from '#libs/harnesses';

const END_TIMEOUT_MS = 5000;

/** A damaged one counts as none. */
export function usableSignIn(env: NodeJS.ProcessEnv = process.env): SignIn | undefined {
  try {
    return readSavedSignIn(env);
  } catch (error) {
    if (error instanceof NotSignedInError) return undefined;
    throw error;
  }
}

/** Ends a token at its server, and returns what went wrong if it may still work. An API key is left alone. */
export async function endToken({ url, key }: SignIn): Promise<string | undefined> {
  try {
    if (isToken(key)) await new ApiClient({ url, key }, { timeoutMs: END_TIMEOUT_MS }).post('/auth/logout');
    return undefined;
  } catch (error) {
    const hadEnded = error instanceof ApiError && error.code === 'auth_required';
    return hadEnded ? undefined : messageOf(error);
  }
}

/** One try, which also clears the trouble that hooks would go on reporting. */
export async function sendWhatWaits(spool = new Spool()): Promise<{ sent: number; trouble?: { message: string } }> {
  if (readBacklog(spool).sessions === 0 && !readStatus(spool).trouble) return { sent: 0 };
  return flush(spool, findRecorder).catch((error: unknown) => ({ sent: 0, trouble: { message: messageOf(error) } }));
}
