/* oxlint-disable no-control-regex -- control codes are this file's subject */

/** No sequence may span a line or another escape, so a stray introducer costs little text and little time. */
const ESCAPE_SEQUENCE = new RegExp(
  [
    String.raw`(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]`,
    String.raw`(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]*(?:\x07|\x1b\\|\x9c)`,
    String.raw`\x1b[ -/]*[0-~]`,
  ].join('|'),
  'g',
);
const CONTROL_CODE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]/g;
const LONE_RETURN = /\r(?!\n)/g;

/** Makes text safe for Postgres and for a terminal. Tabs and line ends stay. */
export function cleanText(text: string): string {
  if (!/[\x00-\x08\x0b-\x1f\x7f-\x9f]/.test(text)) return text.toWellFormed();
  return text.toWellFormed().replace(ESCAPE_SEQUENCE, '').replace(CONTROL_CODE, '').replace(LONE_RETURN, '\n');
}

const cutMark = (count: number): string => `\n[… ${count} characters cut …]\n`;

function splitsPair(text: string, index: number): boolean {
  return (text.codePointAt(index - 1) ?? 0) > 0xffff;
}

/** Keeps the head and the tail, and marks the cut. The result is at most `max` long. */
export function clipText(text: string, max: number): string {
  if (text.length <= max) return text;
  if (max < 1) return '';
  const longestMark = cutMark(text.length).length;
  const terse = max < 2 * longestMark;
  const room = max - (terse ? 1 : longestMark);
  let headEnd = Math.ceil(room / 2);
  let tailStart = text.length - (room - headEnd);
  if (splitsPair(text, headEnd)) headEnd -= 1;
  if (splitsPair(text, tailStart)) tailStart += 1;
  return text.slice(0, headEnd) + (terse ? '…' : cutMark(tailStart - headEnd)) + text.slice(tailStart);
}

/** A briefing's opening tag has attributes or ends its line (maybe inside JSON). A mention of the tag does neither. */
const BRIEFING_EDGE = /<carryover-briefing(?: [^<>\n]{1,500}>|>(?=\r?\n|\\+[rn]))|(<\/carryover-briefing>)/g;

/** Removes whole briefings, so that what Carryover told an agent is not recorded as something new. */
export function stripBriefings(text: string): string {
  if (!text.includes('</carryover-briefing>')) return text;
  let kept = '';
  let keptUpTo = 0;
  let opened: number | undefined;
  for (const edge of text.matchAll(BRIEFING_EDGE)) {
    if (edge[1] === undefined) {
      opened = edge.index;
    } else if (opened !== undefined) {
      kept += text.slice(keptUpTo, opened);
      keptUpTo = edge.index + edge[0].length;
      opened = undefined;
    }
  }
  return kept + text.slice(keptUpTo);
}
