import type { Command } from 'commander';
import { examples } from '../help.js';

export function registerMcp(program: Command): void {
  program
    .command('mcp')
    .summary("Serve Carryover's tools to an agent, over standard input and output.")
    .description(
      "Serve Carryover's memory and handoff tools over MCP, for the project of the current folder. " +
        '`carryover connect` sets this up; run it yourself only from another MCP client.',
    )
    .addHelpText('after', examples('claude mcp add carryover -- carryover mcp'))
    .action(async () => (await import('../mcp-bridge.js')).serveStdio());
}
