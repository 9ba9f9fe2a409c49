import { isMap, isScalar, isSeq, parseDocument } from 'yaml';
import { LIMITS } from './limits.js';

type Field = string | string[];

const FRONT_MATTER = /^\s*---[ \t]*(?<yaml>[\r\n].*?)(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?:\r\n?|\n|$)/s;

/** A memory's fields, by their names in lower case. Front matter that does not parse is part of the body. */
export function splitFrontMatter(content: string): { fields: Map<string, Field>; body: string } {
  const match = FRONT_MATTER.exec(content.slice(0, LIMITS.frontMatter));
  const fields = match && readFields(match.groups?.yaml?.replace(/\r\n?/g, '\n') ?? '');
  return fields
    ? { fields, body: content.slice(match[0].length) }
    : { fields: new Map(), body: content.replace(/^\ufeff/, '') };
}

/**
 * Each field's text, or list of texts. The failsafe schema keeps `branch: 1.10` as it was typed, and reading nodes in place of values
 * means that no alias is ever expanded.
 */
function readFields(yaml: string): Map<string, Field> | null {
  const { contents, errors } = parseDocument(yaml, { schema: 'failsafe', prettyErrors: false });
  if (errors.length > 0 || !isMap(contents)) return null;
  return new Map(
    contents.items.map(({ key, value }) => [
      textOf(key).toLowerCase(),
      isSeq(value) ? value.items.map(textOf) : textOf(value),
    ]),
  );
}

/** YAML's escapes can spell what Postgres refuses: NUL and lone surrogates. */
function textOf(node: unknown): string {
  if (!isScalar(node) || typeof node.value !== 'string') return '';
  if (node.type === 'PLAIN' && /^(?:null|~)$/i.test(node.value)) return '';
  return node.value.replaceAll('\0', ' ').toWellFormed().trim();
}
