const STEMS =
  `account alert archive backup batch branch bucket build cache cart check client cluster column commit config
  cookie coupon cursor deploy discount domain draft driver error event export field filter flag folder gateway handler header
  image import index invoice job key label ledger limit lock log member merge metric module order owner page parser patch
  payment plan policy pool price probe proxy query queue quota refund region release replica report request retry review role
  route schema script server session shard socket stock stream table task tenant test ticket timer token trace user worker`
    .trim()
    .split(/\s+/);
const JOINERS = 'the a of to in is and for when with that before after must not'.split(' ');

/** The same numbers between 0 and 1 for the same seed. */
function randomFrom(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return () => (state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0) / 2 ** 32;
}

/** Sentences of exactly so many bytes. A third of the words only join, half are common, and the rest are among 8,000 rare ones. */
export function prose(seed, bytes) {
  const random = randomFrom(seed);
  const pick = (words) => words[Math.floor(random() * words.length)];
  let text = '';
  for (let count = 1; text.length < bytes; count++) {
    const kind = random();
    text += kind < 1 / 3 ? pick(JOINERS) : kind < 5 / 6 ? pick(STEMS) : pick(STEMS) + pick(STEMS);
    text += count % 12 === 0 ? '.\n' : ' ';
  }
  return text.slice(0, bytes);
}
