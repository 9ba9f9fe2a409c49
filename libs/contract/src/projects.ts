import { z } from 'zod';
import { label, paging, text } from './common.js';
import { HARNESSES } from './harness-names.js';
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
    added_remotes: z.array(z.string()).describe('Others that lead to it.'),
    memory_store_id: z.string(),
    created_at: z.string(),
  })
  .meta({ id: 'Project' });
export type Project = z.infer<typeof Project>;

export const remotesOf = ({ remote, added_remotes }: Project): string[] => [remote ?? [], added_remotes].flat();

/** A project's id, name or remote. */
export const ProjectName = label(2048);

export const ListProjects = z.object({
  ...paging(),
  project: ProjectName.optional().describe('Only those with this id, name or remote.'),
});
export type ListProjects = z.infer<typeof ListProjects>;

export const UpdateProject = z.strictObject({ name: label() });
export type UpdateProject = z.infer<typeof UpdateProject>;

export const AddProjectRemote = z.strictObject({
  remote: label(2048),
  take_over: z.boolean().default(false).describe('Even if it leads to another project now.'),
});
export type AddProjectRemote = z.infer<typeof AddProjectRemote>;

export const Harness = z.enum(HARNESSES);
export type Harness = z.infer<typeof Harness>;

/**
 * Where an MCP client works, and in which of its harness's sessions. `carryover mcp` sends it with each call, as
 * base64url JSON in this header.
 */
export const MCP_CONTEXT_HEADER = 'carryover-context';
export const McpContext = Location.extend({ harness: Harness.optional(), external_id: label().optional() });
export type McpContext = z.infer<typeof McpContext>;
