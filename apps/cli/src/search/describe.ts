import { styleText } from 'node:util';
import {
  describeStaleness,
  shortId,
  type SearchHit,
  type SearchResults,
  type Staleness,
  type Turn,
} from '#libs/contract';
import { age, localTime } from '../format.js';
import { printable, table } from '../output.js';

function headingOf(hit: SearchHit, storeNames: Map<string, string>): string {
  const when = age(hit.updated_at);
  if (hit.type === 'memory') {
    const marks = [hit.expired && 'expired', hit.superseded_by && `superseded by ${hit.superseded_by}`].filter(Boolean);
    return `${hit.path}  (${[storeNames.get(hit.memory_store_id), when, hit.id, ...marks].join(', ')})`;
  }
  const [place, state] = hit.type === 'session' ? [`, turn ${hit.turn}`, hit.harness] : ['', hit.state];
  return `${hit.type} ${shortId(hit.id)}${place}: ${hit.title ?? 'Untitled'}  (${hit.person.email}, ${state}, ${when})`;
}

function marked({ snippet, highlights }: SearchHit, hasColor: boolean): string {
  const edges = [0, ...highlights.flatMap(({ start, end }) => [start, end])];
  const pieces = edges.map((edge, index) => printable(snippet.slice(edge, edges[index + 1])));
  return pieces
    .map((piece, index) => (hasColor && index % 2 === 1 ? styleText(['bold', 'yellow'], piece) : piece))
    .join('');
}

function warningOf(staleness: Staleness | undefined): string[] {
  return staleness ? [`  ! ${printable(describeStaleness(staleness))}`] : [];
}

function sumOf({ score, explain }: SearchHit): string[] {
  const parts = Object.entries(explain ?? {}).filter(([, share]) => share > 0);
  return explain
    ? [`  ${score.toFixed(2)} = ${parts.map(([name, share]) => `${name} ${share.toFixed(2)}`).join(' + ')}`]
    : [];
}

function describeTerms({ documents, terms }: NonNullable<SearchResults['explain']>): string {
  const rows = terms.map(({ term, prefix, ...of }) => [
    prefix ? `${term}…` : term,
    `${of.documents} of ${documents}`,
    of.weight.toFixed(2),
  ]);
  return table(['TERM', 'DOCUMENTS', 'WEIGHT'], rows);
}

/** Safe to print as it is: the only control codes in it are its own colours. */
export function describeResults(
  { data, explain }: SearchResults,
  storeNames: Map<string, string>,
  stale: Map<string, Staleness>,
  hasColor: boolean,
): string {
  const hits = data.map((hit) =>
    [
      printable(headingOf(hit, storeNames)).replaceAll('\n', ' '),
      `  ${marked(hit, hasColor)}`,
      ...warningOf(stale.get(hit.id)),
      ...sumOf(hit),
    ].join('\n'),
  );
  const session = data.find((hit) => hit.type === 'session');
  const hint = session && `Read on with \`carryover sessions turn ${shortId(session.id)} ${session.turn}\`.`;
  const terms = explain && explain.terms.length > 0 && describeTerms(explain);
  return [...(hits.length > 0 ? hits : ['Nothing found.']), terms, hint].filter(Boolean).join('\n\n');
}

export function describeTurn({ turn, messages, starts_late: startsLate, next_seq: next }: Turn): string {
  const at = messages[0] ? `, ${localTime(messages[0].at)}` : '';
  return [
    `── Turn ${turn}${at}${startsLate ? ', from the middle' : ''}`,
    ...messages.map(({ role, text }) => (role === 'user' ? text.replace(/^/gm, '> ') : text)),
    ...(next === null ? [] : [`… It goes on: ask for turn ${turn} with --seq ${next}.`]),
  ].join('\n');
}
