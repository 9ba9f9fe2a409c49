import { setImmediate } from 'node:timers/promises';
import { HostedInput, LIMITS, type Block } from '#libs/contract';
import { AppError, invalid } from '#libs/platform';
import { scrub, scrubText } from '#libs/redaction';

/** Checks and masks what a client sends. A batch is taken whole or not at all, since its events depend on their order. */
export async function readInputs(sent: unknown[], field = 'events'): Promise<HostedInput[]> {
  const inputs: HostedInput[] = [];
  for (const [index, raw] of sent.entries()) {
    // Masking megabytes takes a while, and other requests must not wait for all of it.
    if (index > 0) await setImmediate();
    const { data, error } = HostedInput.safeParse(raw);
    if (error) throw invalid(error.issues.map(({ path, message }) => ({ path: [field, index, ...path], message })));
    const input = masked(data);
    if (Buffer.byteLength(JSON.stringify(input)) > LIMITS.hostedEventBytes) {
      const message = `${field}.${index}: is over the limit of ${LIMITS.hostedEventBytes} bytes`;
      throw new AppError('limit_exceeded', { message });
    }
    inputs.push(input);
  }
  return inputs;
}

function masked(input: HostedInput): HostedInput {
  if ('content' in input) return { ...input, content: (input.content ?? []).map(maskedBlock) };
  return { ...scrub(input, { maxText: LIMITS.eventText }), ...('key' in input && { key: input.key }) };
}

/** An image or a document is left as it is, since any change would spoil it. */
function maskedBlock(block: Block): Block {
  return block.type === 'text' ? { ...block, text: scrubText(block.text, LIMITS.eventText) } : block;
}
