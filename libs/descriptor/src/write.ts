import { stringify } from 'yaml';
import { Descriptor, DESCRIPTOR_SCHEMA_PATH, SCHEMA_VERSION } from '#libs/contract';

const STARTER = `schema_version: ${SCHEMA_VERSION}

## The rest is optional. Take the # off what you need.

## By default every repository is recorded, with its tools' output.
# capture:
#   remotes: [git.example/acme/*]
#   exclude: [git.example/acme/payroll]
#   tool_output: false

## The size of what a new session is told.
# briefing:
#   max_bytes: 6000

## By default no session or memory is deleted.
# retention:
#   sessions: 180d
#   memory_versions: 365d
#   expired_memories: 30d

## The models of \`carryover chat\` and other hosted sessions. One that needs a key has api_key: { secret: NAME }.
# models:
#   - { provider: ollama, id: qwen3, protocol: openai, base_url: 'http://127.0.0.1:11434/v1', api_key: none, context_window: 32768 }
# default_model: { provider: ollama, id: qwen3 }

## What \`carryover workspace readiness\` checks. Never write a secret here: see \`carryover secret\`.
# requires:
#   - { name: warehouse, type: postgres, url: { secret: warehouse } }
#   - { name: catalog, type: http, url: 'https://catalog.example/health' }
`;

/** With its fields in the contract's order, unless it is from a release that has more of them. */
const inOrder = (descriptor: object): object => Descriptor.safeParse(descriptor).data ?? descriptor;

/** Quoted so that a reader of YAML 1.1 agrees, which takes `off` for false. */
export const toPlainYaml = (descriptor: object): string =>
  stringify(inOrder(descriptor), { compat: 'yaml-1.1', lineWidth: 0 });

/** With examples to start from, if nothing is set. */
export const toEditableYaml = (descriptor: object): string =>
  Object.keys(descriptor).length === 1 ? STARTER : toPlainYaml(descriptor);

export const toYaml = (descriptor: object, serverUrl: string): string =>
  `# yaml-language-server: $schema=${serverUrl}${DESCRIPTOR_SCHEMA_PATH}\n${toEditableYaml(descriptor)}`;

export const toJson = (descriptor: object): string => `${JSON.stringify(inOrder(descriptor), null, 2)}\n`;
