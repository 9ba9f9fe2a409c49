import { z } from 'zod';
import { label, paging, text } from './common.js';
import { Slug } from './identity.js';
import { LIMITS } from './limits.js';

export const FolderPath = text(LIMITS.path).min(1, 'must not be empty');

export const GitCheckout = z.strictObject({
  remote: text(2048).nullish().describe('Any spelling of the remote. Credentials in it are dropped.'),
  root: text(LIMITS.path).nullish().describe('The top folder of this checkout.'),
  main_root: text(LIMITS.path).nullish().describe('In a linked worktree, the top folder of the main one.'),
  branch: text(LIMITS.name).nullish().describe('Null or left out on a detached HEAD.'),
  commit: text(64).nullish(),
});
export type GitCheckout = z.infer<typeof GitCheckout>;

/** Where on a machine something happens. The server works out the project from it. */
export const Location = z.strictObject({ cwd: FolderPath, git: GitCheckout.nullish() });
export type Location = z.infer<typeof Location>;

export const Project = z
  .object({
    id: z.string(),
    type: z.literal('project'),
    workspace_id: z.string(),
    name: z.string(),
    remote: z.string().nullable().describe('Normalised, as in `git.example/acme/shop`.'),
    memory_store_id: z.string(),
    created_at: z.string(),
  })
  .meta({ id: 'Project' });
export type Project = z.infer<typeof Project>;

/** A project's id, name or remote. */
export const ProjectName = label(2048);

export const ListProjects = z.object({
  ...paging(),
  project: ProjectName.optional().describe('Only those with this id, name or remote.'),
});
export type ListProjects = z.infer<typeof ListProjects>;

export const Workspace = z
  .object({
    id: z.string(),
    type: z.literal('workspace'),
    name: z.string(),
    is_default: z.boolean(),
    memory_store_id: z.string().describe('The store that every project of the workspace shares.'),
    created_at: z.string(),
  })
  .meta({ id: 'Workspace' });
export type Workspace = z.infer<typeof Workspace>;

export const ListWorkspaces = z.object({
  scope: z.enum(['mine', 'all']).default('mine').describe('`all` is for admins.'),
});
export type ListWorkspaces = z.infer<typeof ListWorkspaces>;

export const CreateWorkspace = z.strictObject({ name: Slug });
export type CreateWorkspace = z.infer<typeof CreateWorkspace>;

export const HARNESSES = [
  'claude-code',
  'codex',
  'gemini-cli',
  'opencode',
  'pi',
  'cursor',
  'opensre',
  'penguin',
] as const;
export const Harness = z.enum(HARNESSES);
export type Harness = z.infer<typeof Harness>;

/**
 * Where an MCP client works, and in which of its harness's sessions. `carryover mcp` sends it with each call, as
 * base64url JSON in this header.
 */
export const MCP_CONTEXT_HEADER = 'carryover-context';
export const McpContext = Location.extend({ harness: Harness.optional(), external_id: label().optional() });
export type McpContext = z.infer<typeof McpContext>;
