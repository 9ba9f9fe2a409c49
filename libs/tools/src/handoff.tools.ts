import { Injectable } from '@nestjs/common';
import {
  CreateHandoff,
  describeHandoff,
  describeOrigin,
  describeStanding,
  type Handoff,
  type ToolInput,
} from '#libs/contract';
import { HandoffsService } from '#libs/handoffs';
import { invalid, parse } from '#libs/platform';
import { fence, inertLine } from '#libs/recall';
import { projectRequired, Scopes } from './scopes.js';
import { morePages, type Answer, type ToolCall } from './tool.js';

@Injectable()
export class HandoffTools {
  constructor(
    private readonly scopes: Scopes,
    private readonly handoffs: HandoffsService,
  ) {}

  async create(call: ToolCall, input: ToolInput<'create_handoff'>): Promise<Answer> {
    const { project: named, session_id: sessionId, to_user: toUser, ...note } = input;
    const { session, project } = await this.scopes.find(call, input, 'write');
    if (!project) throw projectRequired();

    const fromSession = session?.projectId === project.id;
    // The client's own folder is fresher than the session's, whose branch is known only as of its last turn.
    const here = call.context && !named && !sessionId && { cwd: call.context.cwd, git: call.context.git ?? {} };
    const request = {
      ...note,
      ...(here || (!fromSession && { project_id: project.id })),
      from_session_id: fromSession ? session.id : undefined,
      to_user: toUser === 'me' ? call.actor.memberId : toUser,
    };
    const handoff = await this.handoffs.create(call.actor, parse(CreateHandoff, request));
    const branch = handoff.branch ? `, on branch ${handoff.branch}` : '';
    return inertLine(
      `Left ${handoff.id} in project ${project.name} (${project.id})${branch}: ${describeStanding(handoff)}.`,
      1000,
    );
  }

  async list(call: ToolCall, input: ToolInput<'list_handoffs'>): Promise<Answer> {
    const project = input.project ? (await this.scopes.find(call, input)).project : undefined;
    const state = input.state === 'any' ? undefined : input.state;
    const page = await this.handoffs.list(call.actor, { ...input, state, project_id: project?.id });
    const extent = project ? `project ${inertLine(project.name)} (${project.id})` : 'every project';
    const lines = page.data.map((handoff) => `- ${JSON.stringify(inertLine(handoff.title))}: ${heading(handoff)}`);
    return [`${lines.length > 0 ? 'Handoffs' : 'No such handoffs'} in ${extent}.`, ...lines, ...morePages(page)].join(
      '\n',
    );
  }

  async read({ actor }: ToolCall, { id }: ToolInput<'read_handoff'>): Promise<Answer> {
    return whole(await this.handoffs.get(actor, id));
  }

  async accept(call: ToolCall, input: ToolInput<'accept_handoff'>): Promise<Answer> {
    const { session } = await this.scopes.find(call, input);
    if (!session)
      throw invalid([{ path: ['session_id'], message: 'is needed, since this call comes from no recorded session' }]);
    const { claimed, handoff } = await this.handoffs.accept(call.actor, input.id, session.id);
    return claimed
      ? `This session now holds it.\n${whole(handoff)}`
      : `This session did not get it. ${heading(handoff)}`;
  }
}

function heading(handoff: Handoff): string {
  const project = handoff.project_id ? `in project ${handoff.project_id}` : 'in no project';
  return inertLine(`${handoff.id} ${project}, ${describeStanding(handoff)}. ${describeOrigin(handoff)}.`, 1000);
}

function whole(handoff: Handoff): string {
  const attributes = { id: handoff.id, as_of: handoff.as_of, cwd: handoff.cwd };
  return `${heading(handoff)}\n${fence('handoff', attributes, describeHandoff(handoff))}`;
}
