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

/** Such as "thanks". It leaves a question as open as it was. */
export function isCourtesy(prompt: string): boolean {
  return (
    isFiller(prompt) && /\b(?:thanks?|thx|cheers|bye)\b/i.test(prompt) && !/\b(?:yes|yeah|no|do|go)\b/i.test(prompt)
  );
}

const BULLET = /^\s*(?:[-*>]|\d+[.)])\s+(?:\[ \]\s+)?/;

function linesOutsideCode(reply: string): string[] {
  const prose = reply.split('```').filter((_, index) => index % 2 === 0);
  return prose.flatMap((part) => part.replaceAll('**', '').split('\n')).filter((line) => line.trim() !== '');
}

const REMAINING_HEADING =
  /^(?:#+ )?(?:next steps?|remaining(?: work| steps| tasks)?|(?:still|left) to do|to-?dos?|what(?:'s| is) left|not done(?: yet)?|follow-ups?):?$/i;

/** The items under a heading such as "Next steps", which is how an agent with no to-do list says what is left. */
export function remainingWork(reply: string): string[] {
  const lines = linesOutsideCode(reply);
  const heading = lines.findLastIndex((line) => REMAINING_HEADING.test(line.trim()));
  if (heading < 0) return [];
  const below = lines.slice(heading + 1).filter((line) => !/^\s\s/.test(line));
  const end = below.findIndex((line) => !BULLET.test(line));
  return below.slice(0, end < 0 ? undefined : end).map((line) => line.replace(BULLET, '').trim());
}

const PLEASANTRY = /anything else|(?:can|may) i (?:help|assist)|what would you like (?:me )?to (?:do|work on)/i;
const CLOSING_LINES = 8;
const QUESTIONS = 5;

/** The questions with which a reply ends. One further up is usually rhetorical, or answered by what follows it. */
export function closingQuestions(reply: string): string[] {
  return linesOutsideCode(reply)
    .slice(-CLOSING_LINES)
    .flatMap((line) => line.replace(BULLET, '').split(/(?<=[.!?])\s+(?=[\p{Lu}`])|(?<=[。！？])/u))
    .map((sentence) => sentence.trim())
    .filter((sentence) => /[?？]$/.test(sentence) && !PLEASANTRY.test(sentence))
    .slice(-QUESTIONS);
}
