// Other people's text goes into a baton through these, so that it cannot break out of its place.

function longestBacktickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

export function code(text: string): string {
  const ticks = longestBacktickRun(text);
  const fence = '`'.repeat(ticks + 1);
  return ticks === 0 ? `\`${oneLine(text)}\`` : `${fence} ${oneLine(text)} ${fence}`;
}

export function codeBlock(text: string): string {
  const fence = '`'.repeat(Math.max(3, longestBacktickRun(text) + 1));
  return `${fence}\n${text}\n${fence}`;
}

/** A bold label and its text: on one line where that is one line, and otherwise quoted below. */
export function labelled(label: string, text: string): string {
  if (!text.includes('\n')) return `**${label}:** ${text}`;
  return [`**${label}:**`, ...text.split('\n').map((line) => `> ${line}`.trimEnd())].join('\n');
}

/** The first few of `total` items, and how many more there are. */
export function someOf(items: string[], shown: number, total = items.length): string {
  const listed = items.slice(0, shown);
  const more = total - listed.length;
  return listed.join(', ') + (more > 0 && listed.length > 0 ? ` and ${more} more` : '');
}
