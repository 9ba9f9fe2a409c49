// Reading what a person and an agent said to each other, with no language model.

/** Words that move a conversation along without saying what it is about. */
const FILLER = new Set(
  `a again ahead all alright and are at awesome back both bye can carry cheers continue cool could did do doing done fine
   finish for from go going good got great handoff hello hey hi i is it job just keep last left let lets lgtm looks me
   much next nice no nope now off ok okay on out perfect pick please proceed rest resume right s see session so sounds
   status still stopped sure task thank thanks that the then there this thx time to try up us was we were what where
   with work working y yeah yep yes you`.split(/\s+/),
);

/** Such as "yes", "thanks" or "continue where we left off". It cannot stand as a goal. */
export function isFiller(prompt: string): boolean {
  return (prompt.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).every((word) => FILLER.has(word));
}

const PLEASANTRY = /anything else|(?:can|may) i (?:help|assist)|what would you like (?:me )?to (?:do|work on)/i;
const CLOSING_LINES = 8;
const QUESTIONS = 5;

/** The questions with which a reply ends. One further up is usually rhetorical, or answered by what follows it. */
export function closingQuestions(reply: string): string[] {
  const prose = reply.split('```').filter((_, index) => index % 2 === 0);
  const lines = prose
    .join('\n')
    .split('\n')
    .filter((line) => line.trim() !== '');
  return lines
    .slice(-CLOSING_LINES)
    .flatMap((line) =>
      line
        .replace(/^\s*(?:[-*>]|\d+[.)])\s+/, '')
        .replaceAll('**', '')
        .split(/(?<=[.!?])\s+(?=[\p{Lu}`])|(?<=[。！？])/u),
    )
    .map((sentence) => sentence.trim())
    .filter((sentence) => /[?？]$/.test(sentence) && !PLEASANTRY.test(sentence))
    .slice(-QUESTIONS);
}
