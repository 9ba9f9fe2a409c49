import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { LIMITS, type Location } from '#libs/contract';
import { normalizeRemote, scrubText } from '#libs/redaction';
import type { ApiClient } from '../api.js';
import { fetchRules, landingOf, remoteOf, type Rulebook, whyLeftOut } from '../capture/rules.js';
import { nameOf, type SessionRef, type Spool } from '../capture/spool.js';
import { readVerdict } from '../capture/verdict.js';
import { locate } from '../git.js';

/** Where something was written, as its own files say. */
export interface Whereabouts {
  cwd: string;
  remote?: string;
  branch?: string;
}

export interface Destination {
  location: Location;
  /** Why it must not be sent. */
  leftOut?: string;
  toolOutput: boolean;
}

const UNKNOWN_REPOSITORY =
  'its folder is not on this machine, so the capture rules cannot tell its repository. Name its checkout with --cwd';

/** What today's capture rules say of history. Unlike a live session's verdict it is not kept, since rules may be eased. */
export class Destinations {
  private readonly located = new Map<string, Promise<Location>>();

  private constructor(
    private readonly spool: Spool,
    private readonly rules: Rulebook,
    private readonly workspace: string | undefined,
    private readonly standIn: string | undefined,
  ) {}

  /** `standIn` takes the place of each folder that is not on this machine. */
  static async fetch(spool: Spool, api: ApiClient, standIn?: string): Promise<Destinations> {
    const { workspace } = api.signIn;
    const rules = await fetchRules(spool, api);
    // With no rules to go by, nothing may be named to the server.
    if (rules.workspaces && !landingOf(rules, workspace, null)) {
      const which = workspace ? `The workspace "${workspace}" takes no sessions of yours.` : 'You are in no workspace.';
      throw new Error(`${which} See \`carryover workspace list\`.`);
    }
    return new Destinations(spool, rules, workspace, standIn);
  }

  /** What capture has kept back of a session stays back. */
  async ofSession(session: SessionRef, whereabouts: Whereabouts): Promise<Destination> {
    const today = await this.of(whereabouts);
    const { leftOut = today.leftOut, toolOutput = true } = readVerdict(this.spool, nameOf(session)) ?? {};
    return { ...today, leftOut, toolOutput: toolOutput && today.toolOutput };
  }

  async of({ cwd, remote, branch }: Whereabouts): Promise<Destination> {
    const folder = isAbsolute(cwd) && existsSync(cwd) ? cwd : this.standIn;
    const today = folder === undefined ? { cwd: scrubText(cwd, LIMITS.path) } : await this.locate(folder);
    // The checkout has moved on since, so its branch and commit say nothing.
    const git = {
      ...today.git,
      remote: today.git?.remote ?? remote?.replace(/(?<=:\/\/)[^/]*@/, ''),
      branch: branch && scrubText(branch, LIMITS.name),
      commit: undefined,
    };
    const location = { cwd: today.cwd, git: today.git || remote || branch ? git : undefined };

    const remotes = [remoteOf(location), ...(remote ? [normalizeRemote(remote)] : [])];
    let toolOutput = true;
    for (const each of remotes) {
      const landing = landingOf(this.rules, this.workspace, each);
      if (landing?.allowed === false) return { location, leftOut: whyLeftOut(landing, each), toolOutput };
      toolOutput &&= landing?.workspace.capture.tool_output ?? true;
    }
    const isUnknown = folder === undefined && remotes[0] === null;
    return { location, toolOutput, leftOut: isUnknown && this.excludesAny() ? UNKNOWN_REPOSITORY : undefined };
  }

  private excludesAny(): boolean {
    const chosen = this.workspace && landingOf(this.rules, this.workspace, null)?.workspace;
    const workspaces = chosen ? [chosen] : (this.rules.workspaces ?? []);
    return workspaces.some(({ capture }) => capture.remotes !== null || capture.exclude.length > 0);
  }

  private locate(folder: string): Promise<Location> {
    const location = this.located.get(folder) ?? locate(folder);
    this.located.set(folder, location);
    return location;
  }
}
