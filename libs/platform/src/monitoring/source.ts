import type { Gauge } from 'prom-client';

/** Well within the ten seconds that Prometheus gives a scrape. */
const PATIENCE_MS = 4000;

/** Something outside the process that a scrape reads. One that hangs is asked once, however many scrapes come. */
export class Source {
  private reading?: Promise<Gauge[] | undefined>;

  constructor(
    private readonly ask: () => Promise<Gauge[]>,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Nothing, if it fails or is slow. */
  read(): Promise<Gauge[] | undefined> {
    this.reading ??= new Promise((resolve) => {
      const timer = setTimeout(() => resolve(undefined), PATIENCE_MS).unref();
      const settle = (gauges?: Gauge[]): void => {
        clearTimeout(timer);
        this.reading = undefined;
        resolve(gauges);
      };
      this.ask().then(settle, (error: unknown) => {
        this.onError(error);
        settle();
      });
    });
    return this.reading;
  }
}
