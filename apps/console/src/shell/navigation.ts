import {
  Activity,
  BookOpen,
  Boxes,
  ChartColumn,
  Eraser,
  Forward,
  GitBranch,
  House,
  KeyRound,
  MessagesSquare,
  ScrollText,
  Server,
  ShieldCheck,
  SlidersHorizontal,
  Users,
  type LucideIcon,
} from 'lucide-react';
import type { Scope } from '#libs/contract';
import type { Paths } from '../paths.js';

export interface Section {
  heading?: string;
  places: { name: string; to: string; icon: LucideIcon; needs?: Scope; end?: true }[];
}

export const workspaceSections = (paths: Paths): Section[] => [
  {
    places: [
      { name: 'Home', to: paths.home, icon: House, end: true },
      { name: 'Sessions', to: paths.sessions, icon: MessagesSquare },
      { name: 'Handoffs', to: paths.handoffs, icon: Forward },
      { name: 'Memory', to: paths.stores, icon: BookOpen },
    ],
  },
  {
    heading: 'Workspace',
    places: [
      { name: 'Settings', to: paths.settings, icon: SlidersHorizontal, needs: 'workspace.administer' },
      { name: 'Links', to: paths.links, icon: GitBranch },
      { name: 'Runners', to: paths.runners, icon: Server, needs: 'session.use' },
      { name: 'Usage', to: paths.usage, icon: ChartColumn, needs: 'workspace.administer' },
    ],
  },
];

export const TENANT_SECTION: Section = {
  heading: 'Tenant',
  places: [
    { name: 'Members', to: '/tenant/members', icon: Users },
    { name: 'Workspaces', to: '/tenant/workspaces', icon: Boxes, needs: 'tenant.administer' },
    { name: 'Keys', to: '/tenant/keys', icon: KeyRound },
    { name: 'Identity provider', to: '/tenant/sign-in', icon: ShieldCheck, needs: 'tenant.administer' },
    { name: 'Capture health', to: '/tenant/capture', icon: Activity, needs: 'session.use' },
    { name: 'Audit log', to: '/tenant/audit', icon: ScrollText, needs: 'audit.read' },
    { name: 'Erasure', to: '/tenant/erasure', icon: Eraser, needs: 'tenant.administer' },
  ],
};
