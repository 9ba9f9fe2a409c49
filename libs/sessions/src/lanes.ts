/** Runs only so much work at once under each key. The rest waits, in the order that it came. */
export class Lanes {
  private readonly byKey = new Map<string, { running: number; waiting: (() => void)[] }>();

  constructor(private readonly width: number) {}

  async run<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const lanes = this.byKey.get(key) ?? { running: 0, waiting: [] };
    this.byKey.set(key, lanes);
    if (lanes.running < this.width) lanes.running += 1;
    else await new Promise<void>((resolve) => lanes.waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = lanes.waiting.shift();
      if (next) next();
      else if (--lanes.running === 0) this.byKey.delete(key);
    }
  }
}
