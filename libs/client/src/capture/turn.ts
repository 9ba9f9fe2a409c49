// The transcript is the record, but it is written late, and not at all in some modes. A hook's copy of the prompt or
// the last reply fills the gap. This file sees to it that each message is sent once.
import type { Moment, NewEventInput } from '#libs/contract';
import { fingerprint } from './fingerprint.js';
import type { Note } from './inbox.js';

type MessageType = 'user.message' | 'agent.message';

export interface TurnState {
  /** The hook's copy. */
  prompt?: NewEventInput;
  transcriptSpoke?: boolean;
  /** The end of the transcript's latest reply in this turn. */
  replyEnd?: string;
  /** Fingerprints of the messages that were sent from a hook's copy. */
  sentEarly: string[];
  /** Fingerprints of the transcript's latest messages that no hook has named yet. */
  read: string[];
  /** The latest prompt or turn's end that a hook reported. */
  edge?: { moment: Moment; at: number; offset: number; text?: string };
  /** It has not started or spoken since its end. */
  ended?: boolean;
}

const END_LENGTH = 200;
const REMEMBERED = 32;
/** A hook that is installed twice runs twice within this time. */
const DOUBLE_MS = 2000;

const endOf = (text: string): string => text.replace(/\s+/g, '').slice(-END_LENGTH);

function textOf({ content }: NewEventInput): string {
  if (typeof content === 'string') return content;
  return Array.isArray(content) ? content.map((block: { text?: string }) => block.text ?? '').join('') : '';
}

const markOf = (event: NewEventInput): string => fingerprint(event.type + endOf(textOf(event)));

function messageOf(type: MessageType, note: Note): NewEventInput {
  return { type, key: `${note.id}:text`, processed_at: note.at, content: [{ type: 'text', text: note.text }] };
}

/** Removes one of the marks that equal `mark`, and says whether there was one. */
function takeFrom(marks: string[], mark: string): boolean {
  const index = marks.indexOf(mark);
  if (index >= 0) marks.splice(index, 1);
  return index >= 0;
}

export class Turn {
  constructor(private readonly state: TurnState) {}

  /** Takes note of an event from the transcript. False if a hook's copy of it has been sent. */
  admits(event: NewEventInput): boolean {
    const { state } = this;
    const isAside = event.type === 'system.message' || event.type.startsWith('carryover.');
    if (event.subagent_id !== undefined || isAside) return true;
    if (event.type === 'user.message' || event.type === 'agent.message') {
      if (takeFrom(state.sentEarly, markOf(event))) return false;
      state.read = [...state.read, markOf(event)].slice(-REMEMBERED);
      // The transcript has moved on to another turn, so what it still lacks will not come.
      if (event.type === 'user.message') state.sentEarly = [];
    }
    state.transcriptSpoke = true;
    state.replyEnd = event.type === 'agent.message' ? endOf(textOf(event)) : undefined;
    return true;
  }

  /** Takes note of a hook's run. True if it only repeats the one before. */
  isDouble({ moment, at, offset, text }: Note): boolean {
    if (moment === 'progress' || moment === 'compacted') return false;
    // An end may come again at any time, and the checkout then holds another session's work.
    const hadEnded = this.state.ended;
    this.state.ended = moment === 'end';
    if (hadEnded && moment === 'end') return true;
    const before = this.state.edge;
    const edge = { moment, at: Date.parse(at), offset, text: text && fingerprint(text) };
    this.state.edge = moment === 'prompt' || moment === 'turn_end' ? edge : undefined;
    if (before?.moment !== moment || Math.abs(edge.at - before.at) > DOUBLE_MS) return false;
    // A transcript may grow between the two runs. A prompt with no text is in the transcript, so nothing is lost with it.
    return edge.text ? edge.text === before.text : moment === 'prompt' || offset === before.offset;
  }

  start(note: Note): void {
    this.state.prompt = note.text ? messageOf('user.message', note) : undefined;
  }

  /** The hook's copy of the prompt, unless the transcript has shown anything of this turn. */
  owedPrompt(): NewEventInput[] {
    const { prompt, read, transcriptSpoke } = this.state;
    this.state.prompt = undefined;
    return !prompt || takeFrom(read, markOf(prompt)) || transcriptSpoke ? [] : this.sendEarly(prompt);
  }

  /** A hook joins the blocks of a reply, which the transcript keeps apart. */
  hasReply(note: Note): boolean {
    const { replyEnd, read } = this.state;
    if (!note.text || (replyEnd && endOf(note.text).endsWith(replyEnd))) return true;
    return read.includes(markOf(messageOf('agent.message', note)));
  }

  /** Returns what the transcript has failed to give. */
  end(note: Note): NewEventInput[] {
    const reply = messageOf('agent.message', note);
    const owed = [...this.owedPrompt(), ...(this.hasReply(note) ? [] : this.sendEarly(reply))];
    takeFrom(this.state.read, markOf(reply));
    this.state.transcriptSpoke = this.state.replyEnd = undefined;
    return owed;
  }

  private sendEarly(message: NewEventInput): NewEventInput[] {
    this.state.sentEarly = [...this.state.sentEarly, markOf(message)].slice(-REMEMBERED);
    return [message];
  }
}
