import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import { invalid, notFound } from '../errors.js';

/** Parses a body or query with the schema that its route names. */
export class ValidationPipe implements PipeTransform {
  async transform(value: unknown, { type, schema }: ArgumentMetadata): Promise<unknown> {
    // No id holds a NUL, and Postgres would refuse to look for one.
    if (type === 'param' && typeof value === 'string' && value.includes('\0')) throw notFound('Object');
    if (!schema) return value;
    const result = await schema['~standard'].validate(value);
    if (result.issues) throw invalid(result.issues);
    return result.value;
  }
}
