import { BRIEFING_TAG } from '#libs/contract';
import { cleanText, clipText } from '#libs/redaction';

// What agents wrote is data. It is shown to other agents only inside these tags, which it cannot close or forge.

type Tag = 'handoff' | 'memory' | 'past-call' | 'past-result' | 'past-note' | 'past-turn';

const TAGS = new RegExp(
  `<(?=\\s{0,20}/?\\s{0,20}(?:${BRIEFING_TAG}|handoff|memory|past-(?:call|result|note|turn)|system-reminder)(?![\\w.-]))`,
  'gi',
);

export function inert(text: string): string {
  return cleanText(text).replace(TAGS, '&lt;');
}

/** For a name or a title that stands in a line of ours. */
export function inertLine(text: string, max = 200): string {
  return inert(clipText(text, max)).replace(/\s+/g, ' ').trim();
}

export function fence(tag: Tag, attributes: Record<string, string | null>, body: string): string {
  return enclose(tag, attributes, inert(body));
}

/** For a body that is inert but for fences of ours, which have to stay apart from what imitates them. */
export function enclose(tag: Tag, attributes: Record<string, string | null>, body: string): string {
  const listed = Object.entries(attributes).map(([name, value]) =>
    value === null ? '' : ` ${name}="${inertLine(value).replaceAll('"', '&quot;').replaceAll('>', '&gt;')}"`,
  );
  return `<${tag}${listed.join('')}>\n${body.trim()}\n</${tag}>`;
}
