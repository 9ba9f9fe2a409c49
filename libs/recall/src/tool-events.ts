import { clipText } from '#libs/redaction';

export const CALLS = ['agent.tool_use', 'agent.mcp_tool_use', 'agent.custom_tool_use'];
export const RESULTS = ['agent.tool_result', 'agent.mcp_tool_result', 'user.tool_result', 'user.custom_tool_result'];

const LINE = 300;
const LOOKS_WRONG =
  /error|exception|fail|fatal|panic|traceback|denied|refused|not found|no such|cannot|unable to|timed out|segmentation|deadlock|warning|✖|✕/i;
const ERRNO = /\bE[A-Z]{4,}\b|\bERR[_!]/;

/** Those that look like an error and are not in `shown`. A test run or a log can have some and still succeed. */
export function errorLinesOf(output: string, shown: string): string {
  const lines = output.split('\n').filter((line) => LOOKS_WRONG.test(line) || ERRNO.test(line));
  const others = [...new Set(lines.map((line) => line.trim()))].filter((line) => !shown.includes(line));
  return others.map((line) => clipText(line, LINE)).join('\n');
}
