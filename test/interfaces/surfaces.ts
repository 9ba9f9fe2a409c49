// Each of the product's interfaces as a `Surface`, without the words that describe it.
import { readFileSync } from 'node:fs';
import type { Command, Option } from 'commander';
import { z } from 'zod';
import { createProgram } from '../../apps/cli/src/main.js';
import { Variables } from '../../libs/platform/src/config.js';
import type { Caller } from '../support/caller.js';
import { mcpOverHttp } from '../support/mcp.js';
import type { Schema, Surface } from './breaking.js';

const WORDS = new Set(['description', 'title', 'examples', 'example', '$schema', 'id']);

const mapValues = (object: object, change: (value, key: string) => unknown) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

function bare(schema): Schema {
  if (Array.isArray(schema)) return schema.map(bare) as never;
  if (typeof schema !== 'object' || schema === null) return schema;
  const rules = Object.entries(schema).filter(
    ([keyword, value]) => !WORDS.has(keyword) && Math.abs(Number(value)) !== Number.MAX_SAFE_INTEGER,
  );
  return mapValues(Object.fromEntries(rules), (value, keyword) => {
    if (keyword === '$ref') return value.split('/').at(-1);
    if (keyword === 'properties') return mapValues(value, bare);
    // Only whether there is one is compared, and some run to hundreds of characters.
    if (keyword === 'pattern') return true;
    return ['default', 'const', 'enum'].includes(keyword) ? value : bare(value);
  });
}

function objectOf(fields: { name: string; schema: Schema; required?: boolean }[]): Schema {
  const required = fields.filter((field) => field.required).map(({ name }) => name);
  return {
    properties: Object.fromEntries(fields.map(({ name, schema }) => [name, schema])),
    ...(required.length > 0 && { required }),
  };
}

const bodiesOf = (content = {}, required = false) =>
  Object.entries<{ schema?: Schema }>(content).map(([name, { schema = {} }]) => ({ name, schema, required }));

function routeOf({ parameters = [], requestBody, responses }) {
  const given = parameters.filter((parameter) => parameter.in !== 'path');
  const input = objectOf([
    ...given.map(({ name, schema = {}, required }) => ({ name: `?${name}`, schema, required })),
    ...bodiesOf(requestBody?.content, requestBody?.required),
  ]);
  return { input: bare(input), output: bare(objectOf(bodiesOf(responses[200]?.content))) };
}

export async function openApiSurface(caller: Caller): Promise<Surface> {
  const { paths, components } = await caller.get('/openapi.json');
  // A caller never sees the name of a path's parameter.
  const routes = Object.entries<object>(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => [
      `${path.replace(/\{\w+\}/g, '{}')} ${method.toUpperCase()}`,
      routeOf(route),
    ]),
  );
  return {
    entries: { ...Object.fromEntries(routes), 'any error': { output: { $ref: 'Error' } } },
    definitions: mapValues(components.schemas, bare) as Surface['definitions'],
  };
}

export async function mcpSurface(caller: Caller): Promise<Surface> {
  const { client } = await mcpOverHttp(caller);
  const { tools } = await client.listTools().finally(() => client.close());
  const entries = tools.map((tool) => [tool.name, { input: bare(tool.inputSchema), output: bare(tool.outputSchema) }]);
  return { entries: Object.fromEntries(entries) };
}

function flagsOf(option: Option) {
  const type = option.optional ? ['boolean', 'string'] : option.required ? 'string' : 'boolean';
  const schema = { type, enum: option.argChoices, default: option.defaultValue };
  const names = [option.long, option.short].filter((name) => name !== undefined);
  return names.map((name, index) => ({ name, schema, required: option.mandatory && index === 0 }));
}

function commandsOf(command: Command, parents: string[] = []): [string, { input: Schema }][] {
  const operands = command.registeredArguments.flatMap(({ required, variadic, argChoices }, index) => [
    { name: `argument ${index + 1}`, schema: { enum: argChoices }, required },
    ...(variadic ? [{ name: 'more arguments', schema: {} }] : []),
  ]);
  // Commander has no public way to ask.
  const input = {
    ...objectOf([...operands, ...command.options.flatMap(flagsOf)]),
    default: command['_defaultCommandName'] ?? undefined,
  };
  return [command.name(), ...command.aliases()].flatMap((name) => [
    [[...parents, name].join(' '), { input }] as [string, { input: Schema }],
    ...command.commands.flatMap((child) => commandsOf(child, [...parents, name])),
  ]);
}

export function cliSurface(program = createProgram()): Surface {
  return { entries: Object.fromEntries(commandsOf(program)) };
}

/** The server's have a schema. The rest are read where they are used, so the manual is their list. */
export function variablesSurface(): Surface {
  const manual = readFileSync(new URL('../../docs/configuration.md', import.meta.url), 'utf8');
  const documented = manual.match(/\b(CARRYOVER|OTEL)_[A-Z_]*[A-Z]\b/g)!.toSorted();
  const server = bare(z.toJSONSchema(Variables, { io: 'input', unrepresentable: 'any' }));
  const properties = { ...Object.fromEntries(documented.map((name) => [name, {}])), ...server.properties };
  return { entries: { environment: { input: { ...server, properties } } } };
}
