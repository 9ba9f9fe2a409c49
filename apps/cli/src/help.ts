import type { Command } from 'commander';

/** The examples under a command's help, for `addHelpText('after', …)`. */
export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  ${line}`).join('\n')}`;
}

/** A command that only holds others. */
export function group(parent: Command, name: string, description: string, ...lines: string[]): Command {
  return parent
    .command(name)
    .description(description)
    .addHelpText('after', examples(...lines));
}

function asLeaf(command: Command, description: string, lines: string[]): Command {
  return command
    .description(description)
    .option('--json', 'print JSON')
    .addHelpText('after', examples(...lines));
}

/** A command that does something, with `--json` and examples. */
export function leaf(parent: Command, usage: string, description: string, ...lines: string[]): Command {
  return asLeaf(parent.command(usage), description, lines);
}

/** The leaf that runs when its group is named alone. */
export function defaultLeaf(parent: Command, usage: string, description: string, ...lines: string[]): Command {
  return asLeaf(parent.command(usage, { isDefault: true }), description, lines);
}
