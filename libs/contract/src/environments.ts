import { z } from 'zod';
import { createdAtFilters, Flag, label, Metadata, MetadataPatch, paging, text, Timestamp } from './common.js';
import { Person } from './identity.js';
import { LIMITS } from './limits.js';

const Config = z.strictObject({
  type: z.literal('self_hosted', 'must be self_hosted. Carryover does not support cloud environments'),
});

const EnvironmentScope = z
  .enum(['account', 'organization'])
  .describe(
    "`account` is its creator's alone. With `organization`, which needs an admin, its whole workspace may use it.",
  );

export const Environment = z
  .object({
    id: z.string(),
    type: z.literal('environment'),
    name: z.string(),
    description: z.string().nullable(),
    config: Config,
    scope: EnvironmentScope,
    is_default: z.boolean().describe("Whether it is its owner's personal one, which the id `default` stands for."),
    owner: Person,
    workspace_id: z.string(),
    metadata: z.record(z.string(), z.string()),
    created_at: z.string(),
    updated_at: z.string(),
    archived_at: z.string().nullable(),
  })
  .meta({ id: 'Environment' });
export type Environment = z.infer<typeof Environment>;

const fields = {
  description: text(LIMITS.description).nullish(),
  config: Config.nullish(),
  scope: EnvironmentScope.nullish(),
};

export const CreateEnvironment = z.strictObject({ ...fields, name: label(), metadata: Metadata.nullish() });
export type CreateEnvironment = z.infer<typeof CreateEnvironment>;

export const UpdateEnvironment = z.strictObject({
  ...fields,
  name: label().nullish(),
  metadata: MetadataPatch.nullish(),
});
export type UpdateEnvironment = z.infer<typeof UpdateEnvironment>;

export const ListEnvironments = z.object({ ...paging(), ...createdAtFilters, include_archived: Flag.default(false) });
export type ListEnvironments = z.infer<typeof ListEnvironments>;

export const DeletedEnvironment = z.object({
  id: z.string(),
  environment_id: z.string(),
  type: z.literal('environment_deleted'),
});
export type DeletedEnvironment = z.infer<typeof DeletedEnvironment>;

export const CreateEnvironmentKey = z.strictObject({ name: label().optional(), expires_at: Timestamp.optional() });
export type CreateEnvironmentKey = z.infer<typeof CreateEnvironmentKey>;
