import { InvalidArgumentError, Option } from 'commander';

export function positiveNumber(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

export function limitOption(description: string, byDefault: number): Option {
  return new Option('-n, --limit <count>', description).default(byDefault).argParser(positiveNumber);
}

/** The parser of an option that may be repeated. */
export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** The parser of a name that goes in a path, where these would name another route. */
export function named(text: string): string {
  if (/^\.{0,2}$/.test(text.trim())) throw new InvalidArgumentError('It names nothing.');
  return text;
}

/** A script's unset variable must not stand for the current folder. */
export function folderName(text: string): string {
  if (text === '') throw new InvalidArgumentError('Name a folder.');
  return text;
}
