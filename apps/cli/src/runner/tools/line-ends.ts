/** How a text's first line ends. A return alone counts only where there is no newline, since a log may have both. */
export function lineEndOf(text: string): '\n' | '\r\n' | '\r' {
  const first = text.indexOf('\n');
  if (first < 0) return text.includes('\r') ? '\r' : '\n';
  return text[first - 1] === '\r' ? '\r\n' : '\n';
}

/** The text with \n for each line end. */
export function withNewlines(text: string): string {
  return text.replaceAll(lineEndOf(text) === '\r' ? '\r' : '\r\n', '\n');
}
