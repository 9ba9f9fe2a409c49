/** The folder cannot be synced until a person has done something about it. */
export class FolderError extends Error {
  override readonly name = 'FolderError';
}

/** Another sync holds the folder for now. */
export class FolderBusyError extends FolderError {}

/** One file cannot be synced. The others go on. */
export class FileError extends Error {}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as { code?: string } | undefined)?.code ?? '');
}

/** Why one file failed. Any other kind of failure is thrown on. */
export function reasonOf(error: unknown): string {
  if (error instanceof FileError) return error.message;
  const { syscall, message } = error as NodeJS.ErrnoException;
  if (!syscall) throw error;
  return `The file system refused it (${message.split(',')[0]}).`;
}

/** False if the work on one file failed, which is noted among the `failures`. */
export function attempt(path: string, failures: Map<string, string>, work: () => void): boolean {
  try {
    work();
    return true;
  } catch (error) {
    failures.set(path, reasonOf(error));
    return false;
  }
}
