export class Clock {
  now(): Date {
    return new Date();
  }

  /** A time that a client reported. Its clock may run fast, and nothing has happened in the future. */
  reported(time: string | null | undefined): Date {
    const now = this.now();
    return time && Date.parse(time) < now.getTime() ? new Date(time) : now;
  }
}

export function after(time: Date, milliseconds: number): Date {
  return new Date(time.getTime() + milliseconds);
}
