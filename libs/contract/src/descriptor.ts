// A workspace's configuration. No message here repeats a value: it could be a secret that was pasted by mistake.
import { z } from 'zod';
import { Id, label, list, text } from './common.js';
import { LIMITS } from './limits.js';
import { Duration } from './quantities.js';

export const SCHEMA_VERSION = 1;

export const SecretName = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]{0,62}$/, 'must be 1 to 63 letters, digits, dots, hyphens and underscores');

const ByName = z.strictObject({ secret: SecretName.describe("One of the workspace's secrets.") });
const ByFile = z.strictObject({
  file: label(LIMITS.path)
    .regex(/^\//, 'must be an absolute path')
    .describe('On the server, under a folder that the operator has allowed for this tenant.'),
});

export const SecretRef = z.union([ByName, ByFile], 'must be { secret: NAME } or { file: PATH }, and never the value');
export type SecretRef = z.infer<typeof SecretRef>;

const ApiKey = z
  .union([ByName, ByFile, z.literal('none')], 'must be { secret: NAME }, { file: PATH } or none, and never the key')
  .describe('May be left out until a session needs it.');

export const HttpUrl = z
  .url({ protocol: /^https?$/, error: 'must be an http:// or https:// URL', abort: true })
  .pipe(label(2048))
  .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), 'must not hold a user or password');

export const RemotePattern = label(LIMITS.name)
  .regex(/^(?=.*[/:*])\S+$/, 'must be a remote such as git.example/acme/shop, in which * stands for any text')
  .refine((pattern) => !pattern.endsWith('/'), 'must not end in /. For all that is below it, add *')
  .describe('A git remote in any spelling, in which * stands for any text.');
export const RemotePatterns = list(RemotePattern, LIMITS.descriptorItems);

const Count = (max: number) =>
  z.int('must be a whole number').min(1, 'must be at least 1').max(max, `must be at most ${max}`);

/** Kept as it is written. */
export function period(shortest: string, longest?: string) {
  const within = (typed: string): boolean => {
    const { data: ms } = Duration.safeParse(typed);
    return ms === undefined || (ms >= Duration.parse(shortest) && (!longest || ms <= Duration.parse(longest)));
  };
  return Duration.in.refine(
    within,
    longest ? `must be from ${shortest} to ${longest}` : `must be at least ${shortest}`,
  );
}

export const ModelRef = z.strictObject({ provider: label(), id: label() });
export type ModelRef = z.infer<typeof ModelRef>;

export const Model = ModelRef.extend({
  protocol: z.enum(['anthropic', 'openai']),
  base_url: HttpUrl.optional().describe("By default that of the protocol's maker."),
  api_key: ApiKey.optional(),
  context_window: Count(100_000_000).optional().describe('In tokens.'),
  max_output_tokens: Count(10_000_000).optional(),
});
export type Model = z.infer<typeof Model>;

export const Thinking = z.enum(['off', 'minimal', 'low', 'medium', 'high']);
export type Thinking = z.infer<typeof Thinking>;
export const ApprovalMode = z.enum(['allow-all', 'read-only', 'always-ask', 'deny-all']);
export type ApprovalMode = z.infer<typeof ApprovalMode>;

const probe = {
  name: label(63),
  enabled: z.boolean().optional().describe('True by default.'),
  timeout: period('1s', '10s').optional().describe('5s by default.'),
};

export const Probe = z.discriminatedUnion(
  'type',
  [
    z.strictObject({ ...probe, type: z.literal('postgres'), url: SecretRef.describe('Of a postgres:// URL.') }),
    z.strictObject({ ...probe, type: z.literal('http'), url: HttpUrl, bearer: SecretRef.optional() }),
  ],
  'must be postgres or http',
);
export type Probe = z.infer<typeof Probe>;

const Capture = z.strictObject({
  remotes: RemotePatterns.optional().describe('Only these are captured. By default, all are.'),
  exclude: RemotePatterns.optional().describe('These never are.'),
  without_remote: z.boolean().optional().describe('Folders with no remote. By default, unless `remotes` is given.'),
  tool_output: z.boolean().optional().describe('True by default.'),
});

const Retention = z.strictObject({
  sessions: period('1d').optional().describe('After a session that has ended was last changed.'),
  memory_versions: period('1d').optional().describe('After a newer version replaced one.'),
  expired_memories: period('1d').optional().describe('After a memory expired.'),
  revisions: Count(1000).optional().describe('How many of the latest are kept for rollback. 50 by default.'),
});

const Budget = z.strictObject({
  steps_per_turn: Count(100_000).optional().describe('Model calls between two prompts. 200 by default.'),
  tokens_per_session: Count(Number.MAX_SAFE_INTEGER).optional(),
  tokens_per_day: Count(Number.MAX_SAFE_INTEGER).optional().describe('Of the whole workspace, by UTC days.'),
});

const Store = z.strictObject({
  memory_store_id: Id,
  access: z.enum(['read_write', 'read_only']).optional(),
  instructions: text(4096).optional(),
});

const Shape = z.strictObject({
  schema_version: z.literal(SCHEMA_VERSION, `must be ${SCHEMA_VERSION}`),
  models: list(Model, LIMITS.descriptorItems).optional().describe('What hosted sessions may use.'),
  default_model: ModelRef.optional(),
  thinking: Thinking.optional(),
  approval_mode: ApprovalMode.optional(),
  max_live_runtimes: Count(1000).optional().describe('Hosted sessions that one person may have running.'),
  budget: Budget.optional().describe('What stops a hosted session that would go on without end.'),
  stores: list(Store, LIMITS.descriptorStores).optional().describe("Beside the project's and the shared one."),
  embedding: z
    .strictObject({
      id: label(),
      base_url: HttpUrl,
      api_key: ApiKey.optional(),
      dimensions: Count(LIMITS.embeddingDimensions).optional(),
    })
    .optional()
    .describe('A model at an OpenAI-compatible endpoint, by which memories are also found by meaning.'),
  requires: list(Probe, LIMITS.descriptorProbes).optional().describe('Checked before a hosted session starts.'),
  capture: Capture.optional(),
  briefing: z
    .strictObject({ max_bytes: Count(LIMITS.briefingBytes).min(2000, 'must be at least 2000').optional() })
    .optional(),
  retention: Retention.optional().describe('With no period, nothing of that kind is deleted.'),
});
export type Descriptor = z.infer<typeof Shape>;

type Path = (string | number)[];

/** Some tools run a value that starts with `!` as a command. Carryover never does, and will not pass one on. */
function commandsIn(value: unknown, path: Path = []): Path[] {
  if (typeof value === 'string') return value.trimStart().startsWith('!') ? [path] : [];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, item]) =>
    commandsIn(key).length > 0 ? [path] : commandsIn(item, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}

function repeatsIn<Item>(field: string, items: Item[] = [], keyOf: (item: Item) => unknown): Path[] {
  const keys = items.map((item) => JSON.stringify(keyOf(item)));
  return keys.flatMap((key, index) => (keys.indexOf(key) < index ? [[field, index]] : []));
}

export const Descriptor = z
  .preprocess(
    (value, context) => {
      if (new TextEncoder().encode(JSON.stringify(value)).length > LIMITS.descriptorBytes) {
        context.addIssue({ code: 'custom', message: `is over the limit of ${LIMITS.descriptorBytes} bytes` });
        return value;
      }
      const message = 'must not start with "!": configuration is data, and runs no command';
      for (const path of commandsIn(value)) context.addIssue({ code: 'custom', path, message });
      return value;
    },
    Shape.superRefine(({ models, default_model: chosen, requires, stores }, context) => {
      const repeats = [
        ...repeatsIn('models', models, ({ provider, id }) => [provider, id]),
        ...repeatsIn('requires', requires, ({ name }) => name),
        ...repeatsIn('stores', stores, ({ memory_store_id }) => memory_store_id),
      ];
      for (const path of repeats) context.addIssue({ code: 'custom', path, message: 'is listed twice' });
      if (chosen && !models?.some(({ provider, id }) => provider === chosen.provider && id === chosen.id)) {
        context.addIssue({ code: 'custom', path: ['default_model'], message: 'is not one of models' });
      }
    }),
  )
  .meta({ title: 'Carryover workspace' });

export const DESCRIPTOR_SCHEMA_PATH = '/schemas/workspace-v1.json';

export function descriptorJsonSchema(): object {
  return z.toJSONSchema(Descriptor, { io: 'input', target: 'draft-7' });
}

/** The same text for the same content, whatever the order of its keys. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) =>
    typeof item === 'object' && item !== null && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}
