import { setTimeout as sleep } from 'node:timers/promises';
import type { Command } from 'commander';
import { plural, type MaintenanceStatus } from '#libs/contract';
import { run } from '../admin/run.js';
import { defaultLeaf, group, leaf } from '../help.js';
import { warn, type JsonOption } from '../output.js';
import type { Operator } from '../server/operator.js';

const POLL_MS = 200;

function describeStatus({ active, admissions }: MaintenanceStatus): string {
  const state = active ? 'on: no session is created or resumed' : 'off';
  return `Maintenance is ${state}. ${plural(admissions, 'admission is', 'admissions are')} under way.`;
}

/** The wait is bounded, since an admission's lease runs out. */
async function raiseAndWait({ admin: { maintenance }, signal }: Operator): Promise<MaintenanceStatus> {
  let status = await maintenance.set(true);
  if (status.admissions > 0) warn(`Maintenance is on. Waiting for ${plural(status.admissions, 'admission')}.`);
  while (status.active && status.admissions > 0) {
    await sleep(POLL_MS, undefined, { signal });
    status = await maintenance.status();
  }
  if (!status.active) throw new Error('Someone has turned maintenance off meanwhile.');
  return status;
}

export function registerMaintenance(admin: Command): void {
  const maintenance = group(
    admin,
    'maintenance',
    'Stop sessions from being created or resumed, in every tenant. Running ones go on.',
    'carryover admin maintenance on --wait',
    'carryover admin maintenance off',
  );
  leaf(maintenance, 'on', 'Raise the barrier.', 'carryover admin maintenance on --wait')
    .option('--wait', 'return only once no admission is under way')
    .action((options: JsonOption & { wait?: boolean }) =>
      run(options, options.wait ? raiseAndWait : ({ admin }) => admin.maintenance.set(true), describeStatus),
    );
  leaf(maintenance, 'off', 'Lower the barrier.', 'carryover admin maintenance off').action((options: JsonOption) =>
    run(options, ({ admin }) => admin.maintenance.set(false), describeStatus),
  );
  defaultLeaf(maintenance, 'status', 'Show whether it is up.', 'carryover admin maintenance status --json').action(
    (options: JsonOption) => run(options, ({ admin }) => admin.maintenance.status(), describeStatus),
  );
}
