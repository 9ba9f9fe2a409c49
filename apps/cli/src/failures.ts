// A failure in the words of the command line.
import type { Command } from 'commander';
import { ApiError, messageOf } from '#libs/client';

const hasOption = (command: Command, flag: string): boolean => command.options.some(({ long }) => long === flag);

export function describeFailure(error: unknown, command: Command): string {
  if (!(error instanceof ApiError)) return messageOf(error);
  if (error.code === 'secret_detected' && hasOption(command, '--allow-secrets'))
    return `${error.message} To save it as it is, add --allow-secrets.`;
  return error.message;
}
