/** Choices that follow from a seed. */
export class Random {
  constructor(seed) {
    this.state = seed >>> 0;
  }

  below(bound) {
    this.state = (Math.imul(this.state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((this.state / 2 ** 32) * bound);
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  some(most, make) {
    return Array.from({ length: this.below(most + 1) }, make);
  }
}
