import type { AttachSessionInput, Attachment, Me } from '#libs/contract';
import type { ApiClient, CallOptions } from '../api.js';
import { ApiError } from '../errors.js';
import { type Account, accountOf } from './account.js';
import { cachedRules, fetchRules, landingOf, type Rulebook } from './rules.js';
import type { Spool } from './spool.js';
import { type Case, isPinned, judge, leaveOut, pin, readVerdict } from './verdict.js';

export class LeftOutError extends Error {}

/** Every attach passes here, so that no repository is named to the server before today's rules have allowed it. */
export class Gate {
  private readonly account: Account;
  private fetching?: Promise<Rulebook>;

  constructor(
    private readonly spool: Spool,
    private readonly api: ApiClient,
    private readonly options: () => CallOptions = () => ({}),
  ) {
    this.account = accountOf(api.signIn);
  }

  /** Fetched once. */
  rules(): Promise<Rulebook> {
    return (this.fetching ??= fetchRules(this.spool, this.api, this.options()));
  }

  /** Throws `LeftOutError` if the session is never to be sent, and any other error if it must wait. */
  async admit(name: string, workspace: string | undefined, remote: Case['remote']): Promise<void> {
    const account = { ...this.account, workspace };
    if (isPinned(readVerdict(this.spool, name), account, remote)) return;
    const decide = (rules: Rulebook | undefined): void => {
      const { leftOut } = judge(this.spool, { name, account, remote }, rules);
      if (leftOut) throw new LeftOutError(leftOut);
    };
    const rules = await this.rules().catch((error: unknown) => {
      decide(cachedRules(this.spool, account));
      throw error;
    });
    decide(rules);
    if (rules.workspaces && !landingOf(rules, workspace, null)) throw await this.whyNowhere(workspace);
  }

  /** For a session that has been admitted. */
  async attach(name: string, workspace: string | undefined, request: AttachSessionInput): Promise<Attachment> {
    try {
      const api = this.api.inWorkspace(workspace);
      const attachment = await api.post<Attachment>('/v1/sessions/attach', request, this.options());
      pin(this.spool, name, this.account, attachment.session.workspace_id);
      return attachment;
    } catch (error) {
      if (!(error instanceof ApiError && error.code === 'capture_not_allowed')) throw error;
      throw new LeftOutError(leaveOut(this.spool, name, "the workspace's capture rules leave out this folder").leftOut);
    }
  }

  /** The rules list every workspace that takes sessions. One that is not this member's makes the request fail. */
  private async whyNowhere(workspace: string | undefined): Promise<ApiError> {
    const me = await this.api.inWorkspace(workspace).get<Me>('/v1/me', {}, this.options());
    if (!me.workspace_id) return new ApiError(404, 'workspace_not_found', 'You are in no workspace. Ask an admin.');
    const message = `The workspace "${workspace ?? me.workspace_id}" has been removed. \`carryover workspace list\` shows yours.`;
    return new ApiError(409, 'workspace_removed', message);
  }
}
