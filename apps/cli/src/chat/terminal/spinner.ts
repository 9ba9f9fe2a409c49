import type { Screen } from './screen.js';

const FRAMES = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const FRAME_MS = 100;

/** Shows that a turn is under way, and for how long, until the returned function is called. */
export function showWork(screen: Screen, note: () => string): () => void {
  if (!screen.canRedraw) return () => undefined;
  const startedAt = Date.now();
  const draw = (): void => {
    const elapsed = Date.now() - startedAt;
    const frame = FRAMES.charAt(Math.floor(elapsed / FRAME_MS) % FRAMES.length);
    screen.setFooter(screen.statusLine(`${frame} Working (${Math.floor(elapsed / 1000)} s)  ${note()}`));
  };
  const timer = setInterval(draw, FRAME_MS);
  draw();
  return () => {
    clearInterval(timer);
    screen.setFooter(undefined);
  };
}
