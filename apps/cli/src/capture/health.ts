import type { CaptureHealth, HarnessHealth } from '#libs/contract';
import { age } from '../format.js';
import { table } from '../output.js';

function cellsOf(health: HarnessHealth): string[] {
  const { last_delivery_at: deliveredAt, oldest_waiting_at: waitingSince, last_drop_at: droppedAt } = health;
  return [
    health.harness,
    deliveredAt ? age(deliveredAt) : 'never',
    waitingSince ? `${health.waiting_events}, from ${age(waitingSince)}` : '-',
    droppedAt ? `${health.dropped}, last ${age(droppedAt)}` : '-',
  ];
}

export function describeHealth(machines: CaptureHealth[]): string {
  const rows = machines
    .toSorted((a, b) => a.member.email.localeCompare(b.member.email) || b.reported_at.localeCompare(a.reported_at))
    .flatMap(({ member, name, client_version: version, harnesses, trouble }) =>
      harnesses.map((health) => [
        member.email,
        name,
        version,
        ...cellsOf(health),
        (health.oldest_waiting_at && trouble) ?? '',
      ]),
    );
  return table(['MEMBER', 'MACHINE', 'CLIENT', 'HARNESS', 'DELIVERED', 'WAITING', 'DROPPED', 'TROUBLE'], rows);
}
