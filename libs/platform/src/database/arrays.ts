// Arrays in Postgres's binary form. As text, each element would be escaped here and parsed there.

const [BYTEA, TEXT] = [17, 25];

function binaryArray(elementType: number, elements: (string | Buffer)[]): Buffer {
  // One dimension, no nulls, the type, the length, and the first index.
  const header = [1, 0, elementType, elements.length, 1];
  const size = elements.reduce((sum, element) => sum + 4 + Buffer.byteLength(element), 4 * header.length);
  const bytes = Buffer.allocUnsafe(size);
  let at = 0;
  for (const field of header) at = bytes.writeInt32BE(field, at);
  for (const element of elements) {
    const length = typeof element === 'string' ? bytes.write(element, at + 4) : element.copy(bytes, at + 4);
    at = bytes.writeInt32BE(length, at) + length;
  }
  return bytes;
}

/** For a parameter that is cast to `text[]`. */
export const textArray = (texts: string[]): Buffer => binaryArray(TEXT, texts);

/** For a parameter that is cast to `bytea[]`. */
export const byteaArray = (buffers: Buffer[]): Buffer => binaryArray(BYTEA, buffers);
