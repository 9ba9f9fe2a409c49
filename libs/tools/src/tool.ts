import type { Actor } from '#libs/auth';
import type { Anchor, McpContext } from '#libs/contract';

/** Who calls a tool and, where their client says so, from which folder and session. */
export interface ToolCall {
  actor: Actor;
  context?: McpContext;
}

/** One block of text for the model, or several where one of them has to be exact. */
export type Answer = string | string[] | Result;

export interface Result {
  blocks: string[];
  /** Of the memories that it shows, for a client that can check them. */
  anchors: Anchor[];
}

export function morePages(page: { next_page: string | null }): string[] {
  return page.next_page ? [`There are more: call again with page "${page.next_page}".`] : [];
}
