import { Command } from 'commander';

/** The first word that is neither an option of `command` nor an option's value. */
function firstOperand(command: Command, words: string[]): string | undefined {
  const takesValue = (word?: string): boolean =>
    word !== undefined && command.options.some(({ required, long, short }) => required && [long, short].includes(word));
  return words.find((word, index) => !word.startsWith('-') && !takesValue(words[index - 1]));
}

function refuseUnknown(group: Command, chosen: Command): void {
  if (group.args[0] === chosen.name() || chosen.registeredArguments.length > 0) return;
  const word = firstOperand(chosen, group.args);
  if (word === undefined) return;
  const names = group.commands.map((command) => command.name());
  if (names.includes(word)) group.error(`error: put '${word}' before the options`);
  // The same group with no default, for Commander's own message and suggestion.
  const plain = new Command().copyInheritedSettings(group);
  for (const name of names) plain.command(name);
  plain.parse([word], { from: 'user' });
}

/** Commander hands a mistyped subcommand to the group's default one, as an argument. This stops that in every group. */
export function refuseUnknownSubcommands(group: Command): void {
  if (group.commands.length > 0) group.hook('preSubcommand', refuseUnknown);
  group.commands.forEach(refuseUnknownSubcommands);
}
