import type { Descriptor, SecretRef } from '#libs/contract';

export interface SecretUse {
  name: string;
  by: string;
}

const naming = (ref: SecretRef | string | undefined, by: string): SecretUse[] =>
  typeof ref === 'object' && 'secret' in ref ? [{ name: ref.secret, by }] : [];

export function secretUsesOf({ models = [], embedding, requires = [] }: Descriptor): SecretUse[] {
  return [
    ...models.flatMap(({ id, api_key }) => naming(api_key, `the model ${id}`)),
    ...naming(embedding?.api_key, 'the embedding model'),
    ...requires.flatMap((probe) => naming(probe.type === 'http' ? probe.bearer : probe.url, `the probe ${probe.name}`)),
  ];
}
