// Which changes to an interface would break a caller who was written for it. Additions break nobody.

/** Things that can be called, by name, with JSON Schemas of what each takes and gives. */
export interface Surface {
  entries: Record<string, { input?: Schema; output?: Schema }>;
  /** What a `$ref` names. */
  definitions?: Record<string, Schema>;
}

export interface Schema {
  $ref?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  default?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
  items?: Schema;
  [keyword: string]: unknown;
}

const UPPER_BOUNDS = ['maximum', 'exclusiveMaximum', 'maxLength', 'maxItems', 'maxProperties'];
const LOWER_BOUNDS = ['minimum', 'exclusiveMinimum', 'minLength', 'minItems', 'minProperties'];

const show = (value: unknown) => JSON.stringify(value);
const valuesOf = (schema: Schema = {}) => ('const' in schema ? [schema.const] : schema.enum);
const typesOf = (variants: Schema[]) => [...new Set(variants.map(({ type }) => type ?? 'anything'))].join(' or ');
const fewest = (attempts: string[][]) => attempts.toSorted((one, other) => one.length - other.length)[0]!;
const asSchema = (schema: boolean | Schema | undefined) => (typeof schema === 'object' ? schema : {});

function holdsType(wide: Schema, narrow: Schema) {
  return !wide.type || wide.type === narrow.type || (wide.type === 'number' && narrow.type === 'integer');
}

/** False if their own values, or those of a field such as `type`, tell the two apart. */
function overlap(one: Schema, other: Schema): boolean {
  const [ours, theirs] = [valuesOf(one), valuesOf(other)];
  if (ours && theirs) return ours.some((value) => theirs.includes(value));
  return Object.entries(one.properties ?? {}).every(
    ([name, field]) => !valuesOf(field) || overlap(field, other.properties?.[name] ?? {}),
  );
}

function intersect(one: Schema, other: Schema): Schema {
  const required = [...(one.required ?? []), ...(other.required ?? [])];
  return { ...one, ...other, properties: { ...one.properties, ...other.properties }, required };
}

/** The forms that a value may take, each with one type at most. */
function variantsOf(schema: Schema, surface: Surface): Schema[] {
  const { $ref, anyOf, oneOf, allOf, ...own } = schema;
  const of = (part: Schema) => variantsOf(part, surface);
  if ($ref) return of({ ...surface.definitions![$ref.split('/').at(-1)!], ...own });
  if (anyOf ?? oneOf) return (anyOf ?? oneOf)!.flatMap((part) => of({ ...own, ...part }));
  if (allOf)
    return allOf.reduce<Schema[]>(
      (sofar, part) => sofar.flatMap((one) => of(part).map((other) => intersect(one, other))),
      [own],
    );
  return Array.isArray(own.type) ? own.type.map((type) => ({ ...own, type })) : [own];
}

/** The schemas inside two variants, side by side. */
function partsOf(was: Schema, is: Schema, path: string): [Schema, Schema, string][] {
  const kept = Object.keys(was.properties ?? {}).filter((name) => is.properties?.[name]);
  const parts: [Schema, Schema, string][] = kept.map((name) => [
    was.properties![name]!,
    is.properties![name]!,
    `${path}.${name}`,
  ]);
  if (was.items ?? is.items) parts.push([was.items ?? {}, is.items ?? {}, `${path}[]`]);
  if (was.additionalProperties && is.additionalProperties !== false)
    parts.push([asSchema(was.additionalProperties), asSchema(is.additionalProperties), `${path}.*`]);
  return parts;
}

function removedFields(was: Schema, is: Schema, path: string) {
  return Object.keys(was.properties ?? {})
    .filter((name) => !is.properties?.[name])
    .map((name) => `${path}.${name} was removed`);
}

function tightenedLimits(was: Schema, is: Schema, path: string) {
  return [
    ...UPPER_BOUNDS.filter((bound) => Number(is[bound] ?? Infinity) < Number(was[bound] ?? Infinity)),
    ...LOWER_BOUNDS.filter((bound) => Number(is[bound] ?? -Infinity) > Number(was[bound] ?? -Infinity)),
    // Whether one pattern takes all that another did cannot be told, so only a first one counts.
    ...['pattern', 'format'].filter((rule) => is[rule] && !was[rule]),
  ].map((rule) => `${path} has a tighter ${rule}`);
}

function refusedValues(was: Schema, is: Schema, path: string) {
  const [before, after] = [valuesOf(was), valuesOf(is)];
  if (!after) return [];
  if (!before) return [`${path} now takes only certain values`];
  return before.filter((value) => !after.includes(value)).map((value) => `${path} no longer takes ${show(value)}`);
}

class Comparison {
  /** A schema can hold itself. */
  private readonly underWay = new Set<string>();

  constructor(
    private readonly before: Surface,
    private readonly after: Surface,
  ) {}

  /** All that was taken must still be. */
  input(before: Schema, after: Schema, path: string): string[] {
    return this.compare(before, after, (olds, news) =>
      olds.flatMap((was) => {
        const ofType = news.filter((is) => holdsType(is, was));
        if (ofType.length === 0) return [`${path} no longer takes ${typesOf([was])}`];
        const alike = ofType.filter((is) => overlap(was, is));
        return fewest((alike.length > 0 ? alike : ofType).map((is) => this.inputVariant(was, is, path)));
      }),
    );
  }

  /** All that is given must be what a caller expects, or one more kind where there were several already. */
  output(before: Schema, after: Schema, path: string): string[] {
    return this.compare(before, after, (olds, news) =>
      news.flatMap((is) => {
        const ofType = olds.filter((was) => holdsType(was, is));
        if (ofType.length === 0) return [`${path} was ${typesOf(olds)}, and may now be ${typesOf([is])}`];
        const alike = ofType.filter((was) => overlap(was, is));
        if (alike.length === 0 && news.length > 1 && olds.some((was) => news.some((kept) => isKept(was, kept))))
          return [];
        return fewest((alike.length > 0 ? alike : ofType).map((was) => this.outputVariant(was, is, path)));
      }),
    );
  }

  private compare(before: Schema, after: Schema, judge: (olds: Schema[], news: Schema[]) => string[]) {
    const pair = before.$ref && `${before.$ref} ${after.$ref}`;
    if (pair && this.underWay.has(pair)) return [];
    if (pair) this.underWay.add(pair);
    const faults = judge(variantsOf(before, this.before), variantsOf(after, this.after));
    if (pair) this.underWay.delete(pair);
    return faults;
  }

  private inputVariant(was: Schema, is: Schema, path: string): string[] {
    const isClosed = is.additionalProperties === false && was.additionalProperties !== false;
    const hasOtherDefault = 'default' in was && show(was.default) !== show(is.default);
    return [
      ...removedFields(was, is, path),
      ...(is.required ?? [])
        .filter((name) => !was.required?.includes(name))
        .map((name) => `${path}.${name} is now required`),
      ...refusedValues(was, is, path),
      ...tightenedLimits(was, is, path),
      ...(isClosed ? [`${path} now refuses unknown fields`] : []),
      ...(hasOtherDefault ? [`${path} no longer defaults to ${show(was.default)}`] : []),
      ...partsOf(was, is, path).flatMap((part) => this.input(...part)),
    ];
  }

  private outputVariant(was: Schema, is: Schema, path: string): string[] {
    const unsure = (was.required ?? []).filter((name) => is.properties?.[name] && !is.required?.includes(name));
    return [
      ...removedFields(was, is, path),
      ...unsure.map((name) => `${path}.${name} may now be missing`),
      ...(valuesOf(was) && !overlap(was, is) ? [`${path} is no longer ${valuesOf(was)!.map(show).join(' or ')}`] : []),
      ...partsOf(was, is, path).flatMap((part) => this.output(...part)),
    ];
  }
}

const isKept = (was: Schema, is: Schema) => was.type !== 'null' && holdsType(was, is) && overlap(was, is);

export function breakingChanges(before: Surface, after: Surface) {
  const comparison = new Comparison(before, after);
  const faults = Object.entries(before.entries).flatMap(([name, was]) => {
    const is = after.entries[name];
    if (!is) return [`${name} was removed`];
    return [
      ...comparison.input(was.input ?? {}, is.input ?? {}, `${name}: input`),
      ...comparison.output(was.output ?? {}, is.output ?? {}, `${name}: output`),
    ];
  });
  return [...new Set(faults)];
}
