import { report, type JsonOption } from '../output.js';
import type { Operator } from '../server/operator.js';

/** Does an operator's work in the database, and prints its one result. */
export async function run<Result extends object>(
  options: JsonOption,
  work: (operator: Operator) => Promise<Result>,
  describe: (result: Result) => string,
): Promise<void> {
  const { asOperator } = await import('../server/operator.js');
  report(options, await asOperator(work), describe);
}
