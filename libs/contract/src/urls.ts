// How every client spells a request's address. The hook loads this file, so it uses no schema.

type Scalar = string | number | boolean;
export type Query = Record<string, Scalar | Scalar[] | null | undefined>;

/** A path with its values escaped: route`/v1/sessions/${id}`. */
export function route(parts: TemplateStringsArray, ...values: string[]): string {
  return String.raw({ raw: parts }, ...values.map(encodeURIComponent));
}

/** A list repeats its name, and a parameter with no value is left out. An empty text is a value. */
export function withQuery(path: string, query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value ?? []].flat().map((item): [string, string] => [name, String(item)]),
  );
  return pairs.length > 0 ? `${path}?${new URLSearchParams(pairs).toString()}` : path;
}
