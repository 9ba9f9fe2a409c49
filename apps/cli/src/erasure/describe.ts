import { describeHow, plural, type Erasure, type ErasureReport, type Member, type Occurrence } from '#libs/contract';
import { localTime } from '../format.js';
import { table } from '../output.js';

const section = (title: string, header: string[], rows: string[][]): string[] =>
  rows.length > 0 ? [`${title}\n${table(header, rows)}`] : [];

const places = (title: string, occurrences: Occurrence[]): string[] =>
  section(
    title,
    ['PLACE', 'ID', 'ROWS', 'FIELDS'],
    occurrences.map(({ place, id, rows, fields }) => [place, id, String(rows), fields.join(', ')]),
  );

export function describeFindings({ erasure, rows, occurrences, recipients, truncated }: ErasureReport): string {
  if (rows === 0) return 'The string occurs nowhere.';
  const erasable = occurrences.filter((each) => each.erasable);
  const kept = occurrences.filter((each) => !each.erasable);
  return [
    ...places(erasure ? 'Erased from:' : 'Found in:', erasable),
    ...places('Cannot be erased from:', kept),
    ...section(
      'Sessions that have had it:',
      ['SESSION', 'OWNER', 'HARNESS', 'HOW'],
      recipients.sessions.map(({ id, owner, harness, how }) => [id, owner, harness, describeHow(how)]),
    ),
    ...section(
      'People who may have seen it:',
      ['PERSON', 'HOW'],
      recipients.people.map(({ email, how }) => [email, describeHow(how)]),
    ),
    ...section(
      'Git links whose history may hold it:',
      ['LINK', 'STORE'],
      recipients.links.map(({ id, memory_store_id }) => [id, memory_store_id]),
    ),
    `${plural(rows, 'row')} in all${truncated ? ', not all of which are listed' : ''}.`,
  ].join('\n\n');
}

export function describeErasures(erasures: Erasure[], members: Member[]): string {
  return table(
    ['ID', 'LENGTH', 'STATE', 'ERASED', 'BY'],
    erasures.map(({ id, length, state, created_at, created_by }) => [
      id,
      String(length),
      state,
      localTime(created_at),
      members.find((member) => member.id === created_by)?.email ?? created_by,
    ]),
  );
}
