import { InvalidArgumentError, type Command } from 'commander';
import { examples } from '../help.js';
import type { ServeOptions } from '../server/serve.js';

function parsePort(text: string): string {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return text;
  throw new InvalidArgumentError('A port is a whole number from 0 to 65535.');
}

export function registerServe(program: Command): void {
  program
    .command('serve')
    .description('Run the API and the workers, on DATABASE_URL or else on a private Postgres.')
    .option('--port <number>', 'port to listen on; 0 picks a free one (default: CARRYOVER_PORT, or 7420)', parsePort)
    .option('--host <address>', 'address to listen on (default: CARRYOVER_HOST, or loopback with no public URL)')
    .option('--no-worker', 'leave background jobs to `carryover worker`')
    .option('--no-setup', 'make no first tenant and do not sign this machine in, as befits one replica of several')
    .addHelpText(
      'after',
      examples(
        'carryover serve',
        'carryover serve --port 8080',
        'DATABASE_URL=postgres://carryover@localhost/carryover carryover serve --no-worker',
      ),
    )
    .action(async (options: ServeOptions) => (await import('../server/serve.js')).serve(options));
}
