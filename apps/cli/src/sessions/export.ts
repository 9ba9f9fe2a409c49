import { ApiClient } from '#libs/client';
import { route, type Project, type Session, type SessionEvent } from '#libs/contract';
import { SessionLines } from '#libs/harnesses';
import { saveDownload } from '../download.js';
import { size } from '../format.js';
import { isMarkdown } from '../import/notes.js';
import { type JsonOption, printPiece, report } from '../output.js';
import { getSession } from './lookup.js';
import { markdownHeader, markdownOf } from './markdown.js';

interface ExportOptions extends JsonOption {
  format?: 'jsonl' | 'markdown';
  output?: string;
  all?: boolean;
}

function eventsOf(api: ApiClient, { id }: Session): AsyncIterable<SessionEvent> {
  return api.list(route`/v1/sessions/${id}/events`, { limit: 1000, include_extensions: true });
}

async function* jsonl(api: ApiClient, session: Session): AsyncGenerator<string> {
  const { remote } = await api
    .inWorkspace(session.workspace_id)
    .get<Project>(route`/v1/projects/${session.project_id}`);
  const lines = new SessionLines(session);
  yield lines.header(remote && `https://${remote}`);
  for await (const event of eventsOf(api, session)) yield lines.of(event);
  yield lines.end();
}

async function* markdown(api: ApiClient, session: Session): AsyncGenerator<string> {
  yield markdownHeader(session);
  for await (const event of eventsOf(api, session)) yield markdownOf(event);
}

export async function exportSession(prefix: string, options: ExportOptions): Promise<void> {
  const { output, format = isMarkdown(output ?? '') ? 'markdown' : 'jsonl' } = options;
  if (options.json && format === 'markdown' && !output)
    throw new Error('Markdown is not JSON. Add --output, or leave out --json.');
  const session = await getSession(ApiClient.signedIn(), prefix, options.all ? 'all' : 'mine');
  const pieces = (signal?: AbortSignal): AsyncGenerator<string> =>
    ({ jsonl, markdown })[format](ApiClient.signedIn(process.env, { signal }), session);
  if (!output) {
    for await (const piece of pieces()) await printPiece(piece);
    return;
  }
  const bytes = await saveDownload(output, (signal) => Promise.resolve(pieces(signal)));
  report(options, { id: session.id, file: output, format, bytes }, () => `Saved ${output} (${size(bytes)}).`);
}
