import type { Command } from 'commander';
import { examples } from '../help.js';

export function registerWorker(program: Command): void {
  program
    .command('worker')
    .description('Run background jobs alone, on the database that `serve` uses with the same variables.')
    .addHelpText(
      'after',
      examples('carryover worker', 'DATABASE_URL=postgres://carryover@localhost/carryover carryover worker'),
    )
    .action(async () => (await import('../server/worker.js')).work());
}
