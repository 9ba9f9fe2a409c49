import { Globe, KeyRound, Laptop, Plug, Server, type LucideIcon } from 'lucide-react';
import type { CredentialKind } from '#libs/contract';

export const KEY_KINDS: Record<CredentialKind, { name: string; icon: LucideIcon; ending: string }> = {
  key: { name: 'API key', icon: KeyRound, ending: 'Whatever uses it is refused from its next request.' },
  cli: {
    name: 'Machine',
    icon: Laptop,
    ending: 'The machine goes on recording, and sends nothing until its next sign-in.',
  },
  mcp: { name: 'MCP client', icon: Plug, ending: 'The client has to be approved again.' },
  browser: { name: 'Browser', icon: Globe, ending: 'That browser is signed out.' },
  environment: { name: 'Runner key', icon: Server, ending: 'Runners that use it get no more work.' },
  work: { name: 'Work token', icon: Server, ending: 'Its runner loses that piece of work.' },
};
