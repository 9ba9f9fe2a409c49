import { describe, expect, it } from '@jest/globals';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { canonicalJson, Descriptor, descriptorJsonSchema } from './descriptor.js';

const model = { provider: 'acme', id: 'large', protocol: 'openai' };
const FULL = {
  schema_version: 1,
  models: [{ ...model, base_url: 'https://models.example/v1', api_key: { secret: 'acme' }, context_window: 1000 }],
  default_model: { provider: 'acme', id: 'large' },
  thinking: 'low',
  approval_mode: 'always-ask',
  max_live_runtimes: 1,
  stores: [{ memory_store_id: 'memstore_1', access: 'read_only' }],
  embedding: { id: 'small', base_url: 'https://models.example/v1', api_key: 'none' },
  requires: [
    { name: 'warehouse', type: 'postgres', url: { file: '/run/secrets/warehouse' }, timeout: '2s' },
    { name: 'search', type: 'http', url: 'https://search.example/health', enabled: false },
  ],
  capture: { remotes: ['git@git.example:acme/*'], tool_output: false },
  briefing: { max_bytes: 4000 },
  retention: { sessions: '90d', revisions: 5 },
};

const faultsOf = (fields: object) =>
  Descriptor.safeParse({ schema_version: 1, ...fields }).error?.issues.map(
    ({ path, message }) => `${path.join('.')}: ${message}`,
  );

describe('a descriptor', () => {
  it('is kept as it was written, and its JSON Schema takes the same', () => {
    const validate = new AjvJsonSchemaValidator().getValidator(descriptorJsonSchema());

    expect(Descriptor.parse(FULL)).toEqual(FULL);
    expect(
      [FULL, { schema_version: 1 }, {}, { ...FULL, extra: 1 }, { ...FULL, models: [{ id: 'x' }] }].map(
        (one) => validate(one).valid,
      ),
    ).toEqual([true, true, false, false, false]);
  });

  it.each([
    [{ schema_version: 2 }, 'schema_version: must be 1'],
    [{ captur: {} }, 'captur'],
    [{ models: [model, model] }, 'models.1: is listed twice'],
    [{ models: [model], default_model: { provider: 'acme', id: 'small' } }, 'default_model: is not one of models'],
    [{ default_model: { id: 'large' } }, 'default_model.provider'],
    [{ retention: { sessions: '5m' } }, 'retention.sessions: must be at least 1d'],
    [{ retention: { sessions: 'forever' } }, 'retention.sessions: must be a number and a unit'],
    [{ retention: { revisions: 0 } }, 'retention.revisions: must be at least 1'],
    [{ capture: { exclude: ['git.example/acme/'] } }, 'must not end in /'],
    [{ capture: { remotes: ['shop'] } }, 'capture.remotes.0: must be a remote'],
    [{ stores: [{ memory_store_id: 'x', instructions: 'x'.repeat(70_000) }] }, 'over the limit of 65536 bytes'],
  ])('with %j is refused', (fields, words) => expect(faultsOf(fields)).toEqual([expect.stringContaining(words)]));

  it.each([
    { models: [{ ...model, api_key: '!cat CANARY' }] },
    { models: [{ ...model, api_key: 'CANARY' }] },
    { models: [{ ...model, api_key: { secret: ' !cat CANARY' } }] },
    { models: [{ ...model, id: '!cat CANARY' }] },
    { models: [{ ...model, base_url: 'https://user:CANARY@models.example' }] },
    { requires: [{ name: 'w', type: 'postgres', url: 'postgres://user:CANARY@db.example' }] },
    { requires: [{ name: 'w', type: 'CANARY' }] },
    { thinking: 'CANARY' },
    { unknown: [[{ deep: '!cat CANARY' }]] },
    { '!cat CANARY': 1 },
  ])('with %j is refused, and the value is not repeated', (fields) => {
    expect(faultsOf(fields)!.join()).not.toContain('CANARY');
  });

  it('has the same canonical text whatever the order of its keys, but not of its lists', () => {
    expect(canonicalJson({ b: [{ y: 1, x: 2 }, 3], a: null })).toBe('{"a":null,"b":[{"x":2,"y":1},3]}');
  });
});
