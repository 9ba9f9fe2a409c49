const IS_IN_WORD = Array.from({ length: 128 }, (_, code) => /[\w.-]/.test(String.fromCharCode(code)));

/** Where runs of `[\w.-]` of at least some length are. It skips most of the text, which a pattern could not. */
export function longWords(text: string, shortest: number): { start: number; end: number }[] {
  const isInWord = (index: number): boolean => {
    const code = text.charCodeAt(index);
    return code < IS_IN_WORD.length && IS_IN_WORD[code] === true;
  };
  const words = [];
  for (let from = 0; from + shortest <= text.length;) {
    let start = from + shortest;
    while (start > from && isInWord(start - 1)) start -= 1;
    if (start > from) {
      from = start;
      continue;
    }
    let end = from + shortest;
    while (end < text.length && isInWord(end)) end += 1;
    words.push({ start, end });
    from = end + 1;
  }
  return words;
}
