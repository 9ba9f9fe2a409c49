import { spawn } from 'node:child_process';
import type { Env } from '#libs/client';

interface Desk {
  env: Env;
  platform: NodeJS.Platform;
  isTerminal: boolean;
}

/** What opens a page, if the person sits at this machine. The address is a server's word, so it must be a web page's. */
export function browserCommand(page: string, { env, platform, isTerminal }: Desk): [string, ...string[]] | undefined {
  if (!isTerminal || env.SSH_CONNECTION || env.SSH_CLIENT || env.SSH_TTY) return undefined;
  const url = URL.canParse(page) ? new URL(page) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return undefined;
  if (platform === 'darwin') return ['open', url.href];
  if (platform === 'win32') return ['rundll32', 'url.dll,FileProtocolHandler', url.href];
  // With no display, xdg-open would start a browser in this terminal.
  return env.DISPLAY || env.WAYLAND_DISPLAY ? ['xdg-open', url.href] : undefined;
}

/** A failure is no matter: the address is on screen. */
export function openBrowser(page: string): void {
  const command = browserCommand(page, {
    env: process.env,
    platform: process.platform,
    isTerminal: process.stderr.isTTY,
  });
  if (!command) return;
  spawn(command[0], command.slice(1), { detached: true, stdio: 'ignore' })
    .on('error', () => undefined)
    .unref();
}
