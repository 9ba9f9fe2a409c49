// The names of a descriptor's fields, as its JSON Schema has them.
import { closest, distance } from 'fastest-levenshtein';
import { descriptorJsonSchema } from '#libs/contract';
import type { Path } from './syntax.js';

interface Schema {
  properties?: Record<string, Schema>;
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
}

const ROOT: Schema = descriptorJsonSchema();

const formsOf = (schema: Schema): Schema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(formsOf) ?? [schema];

function stepInto({ items, properties = {} }: Schema, step: string | number): Schema[] {
  const inner = typeof step === 'number' ? items : Object.hasOwn(properties, step) && properties[step];
  return inner ? formsOf(inner) : [];
}

const schemasAt = (path: Path): Schema[] =>
  path.reduce((schemas, step) => schemas.flatMap((schema) => stepInto(schema, step)), [ROOT]);

/** As much of the path as the schema has. The rest is the user's own text, and could be a secret. */
export function knownPart(path: Path): Path {
  const unknown = path.findIndex((_, index) => schemasAt(path.slice(0, index + 1)).length === 0);
  return unknown < 0 ? path : path.slice(0, unknown);
}

/** The field that an unknown key at this path was probably meant to be. */
export function nearMiss(path: Path, key: string): string | undefined {
  const names = schemasAt(path).flatMap(({ properties = {} }) => Object.keys(properties));
  if (names.length === 0) return undefined;
  const typed = key.toLowerCase();
  const name = closest(typed, names);
  return name !== key && distance(typed, name) <= Math.min(2, name.length / 2) ? name : undefined;
}
