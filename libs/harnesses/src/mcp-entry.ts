// Carryover's entry among a harness's MCP servers.
import { existsSync } from 'node:fs';
import type { Launcher } from './connector.js';
import type { SettingsFile } from './settings-file.js';
import { type Fields, fieldsOf, itemsOf } from './values.js';

const SERVER = ['mcpServers', 'carryover'];

export const serverOf = ({ node, script, env }: Launcher): Fields => ({ command: node, args: [script, 'mcp'], env });

/** The variables that a launcher may have. */
const OUR_VARIABLES = new Set(['CARRYOVER_HOME', 'NODE_EXTRA_CA_CERTS']);

/** Only how Carryover is started is renewed. What the user has added to the entry, or changed in it, stays. */
export function renewed(present: unknown, server: Fields): Fields {
  const fields = fieldsOf(present);
  const kept = Object.entries(fieldsOf(fields.env)).filter(
    ([name]) => !OUR_VARIABLES.has(name) || name in fieldsOf(server.env),
  );
  const env = { ...Object.fromEntries(kept), ...fieldsOf(server.env) };
  // In the order that it has, so that an entry which needs nothing is the same text.
  return { ...fields, ...server, ...fields, command: server.command, args: server.args, env };
}

export function isOurServer(server: unknown): boolean {
  const [script, command] = itemsOf(fieldsOf(server).args);
  return command === 'mcp' && String(script).endsWith('carryover.js');
}

export const keptWarning = (path: string): string =>
  `${path} has an MCP server "carryover" of your own, which was kept.`;

export function serverProblems(server: unknown): string[] {
  if (server === undefined) return ['The MCP server is not installed.'];
  const { command, args } = fieldsOf(server);
  const paths = isOurServer(server) ? [command, itemsOf(args)[0]].map(String) : [];
  return paths.filter((path) => !existsSync(path)).map((path) => `The MCP server needs ${path}, which is gone.`);
}

/** Under `mcpServers` in a JSON file. */
export const serverIn = (file: SettingsFile): unknown => file.json.get(SERVER);

/** Returns warnings. */
export function installServer(file: SettingsFile, server: Fields): string[] {
  const present = serverIn(file);
  const wanted = renewed(present, server);
  if (present === undefined) file.add(SERVER, server);
  else if (!isOurServer(present)) return [keptWarning(file.path)];
  else if (JSON.stringify(present) !== JSON.stringify(wanted)) file.json.replace(SERVER, wanted);
  return [];
}

export function removeServer(file: SettingsFile): void {
  if (isOurServer(serverIn(file))) file.remove(SERVER);
}
