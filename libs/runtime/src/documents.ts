import { Injectable } from '@nestjs/common';
import { can, type Actor } from '#libs/auth';
import { describeHandoff, textOf, type Content, type SessionDocument } from '#libs/contract';
import { Checkpoints, HandoffsService, type WorkNotes } from '#libs/handoffs';
import { Database, type Tx } from '#libs/platform';
import { EventLog, SessionAccess, toEventResource } from '#libs/sessions';

/** What a session of either kind was asked, planned, produced and left. All of it is read off its log and its baton. */
@Injectable()
export class Documents {
  constructor(
    private readonly db: Database,
    private readonly access: SessionAccess,
    private readonly log: EventLog,
    private readonly checkpoints: Checkpoints,
    private readonly handoffs: HandoffsService,
  ) {}

  async list(actor: Actor, id: string): Promise<SessionDocument[]> {
    const documents = await this.db.inTenant(actor.tenantId, async (tx): Promise<SessionDocument[]> => {
      const { session } = await this.access.read(tx, actor, id, 'events');
      const notes = await this.checkpoints.notesOf(tx, session);
      return [
        { type: 'question', content: await this.textAt(tx, id, 'user.message', 'asc') },
        { type: 'plan', content: planOf(notes) },
        { type: 'outputs', content: outputsOf(await this.textAt(tx, id, 'agent.message', 'desc'), notes) },
      ];
    });
    const left = can(actor, 'handoff.read')
      ? (await this.handoffs.list(actor, { from_session_id: id, limit: 20 })).data
      : [];
    const handoffs = left.map((handoff) => ({
      type: 'handoff' as const,
      content: describeHandoff(handoff),
      handoff_id: handoff.id,
    }));
    return [...documents.filter(({ content }) => content !== ''), ...handoffs];
  }

  private async textAt(tx: Tx, id: string, type: string, order: 'asc' | 'desc'): Promise<string> {
    const { events } = await this.log.read(tx, id, {
      'types[]': [type],
      include_extensions: false,
      seq: {},
      order,
      limit: 20,
    });
    const texts = events
      .map(toEventResource)
      .map(({ subagent_id, content }) => (subagent_id ? '' : textOf(content as Content)));
    return texts.find((text) => text.trim() !== '') ?? '';
  }
}

function planOf({ todos }: WorkNotes): string {
  return todos.map(({ text, status }) => `- [${status === 'done' ? 'x' : ' '}] ${text}`).join('\n');
}

function outputsOf(reply: string, { files }: WorkNotes): string {
  const changed = files.length > 0 ? `Files changed:\n${files.map((file) => `- ${file}`).join('\n')}` : '';
  return [reply, changed].filter(Boolean).join('\n\n');
}
