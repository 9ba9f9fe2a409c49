export interface StreamMessage {
  id?: string;
  event?: string;
  data: string;
}

/** Reads server-sent events. Comments, which keep the connection alive, are left out. */
export async function* readMessages(chunks: AsyncIterable<string>): AsyncGenerator<StreamMessage> {
  let unfinished = '';
  let fields: { id?: string; event?: string; data: string[] } = { data: [] };
  for await (const chunk of chunks) {
    const lines = (unfinished + chunk).split(/\r?\n/);
    unfinished = lines.pop() ?? '';
    for (const line of lines) {
      const [, name, value = ''] = /^(id|event|data): ?(.*)$/s.exec(line) ?? [];
      if (name === 'data') fields.data.push(value);
      else if (name === 'id' || name === 'event') fields[name] = value;
      else if (line === '') {
        if (fields.data.length > 0) yield { ...fields, data: fields.data.join('\n') };
        fields = { data: [] };
      }
    }
  }
}
