const TITLE_LENGTH = 80;

/** The first line that says something, cut at a word where it is too long. */
export function titleOf(text: string): string | null {
  const line = /^.*[\p{L}\p{N}].*$/mu.exec(text.trimStart().slice(0, 1000))?.[0] ?? text.trim().slice(0, 1000);
  const title = line
    .replace(/^\s*(?:#+|>)\s+/, '')
    .replace(/\s+/g, ' ')
    .trim();
  const characters = Array.from(title);
  if (characters.length <= TITLE_LENGTH) return title || null;
  const head = characters.slice(0, TITLE_LENGTH).join('');
  const lastSpace = head.lastIndexOf(' ');
  return `${lastSpace > TITLE_LENGTH / 2 ? head.slice(0, lastSpace) : characters.slice(0, TITLE_LENGTH - 1).join('')}…`;
}
