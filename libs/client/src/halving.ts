import { ApiError } from './errors.js';

const isRefusedContent = (error: unknown): error is ApiError =>
  error instanceof ApiError && (error.status === 413 || (error.status === 400 && error.code !== undefined));

/** A request may be refused as a whole, perhaps by a proxy for its size. Halving finds the items that can go. */
export async function sendWhatIsTaken<Item>(
  items: Item[],
  send: (some: Item[]) => Promise<void>,
  onRefused: (item: Item, cause: string) => void,
): Promise<void> {
  const [first] = items;
  if (first === undefined) return;
  try {
    await send(items);
  } catch (error) {
    if (!isRefusedContent(error)) throw error;
    if (items.length === 1) return onRefused(first, error.message);
    const half = Math.ceil(items.length / 2);
    await sendWhatIsTaken(items.slice(0, half), send, onRefused);
    await sendWhatIsTaken(items.slice(half), send, onRefused);
  }
}
