/** Where a chat's messages come from. A read gives nothing if its `signal` aborts first. */
export interface Input {
  readMessage(signal: AbortSignal): Promise<string | undefined>;
  /** Missing where there is nobody to ask. */
  readAnswer?: (prompt: string, signal: AbortSignal) => Promise<string | undefined>;
  /** For the sign of work: which keys do what, or what was typed meanwhile. */
  hint(): string;
  close(): void;
}

export interface Controls {
  /** Ends the turn. False if there is none. */
  interrupt(): boolean;
  leave(): void;
}
