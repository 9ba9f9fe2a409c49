import { z } from 'zod';
import { Handoff } from './handoffs.js';
import { Session } from './sessions.js';

export const HandoffChain = z
  .object({
    type: z.literal('handoff_chain'),
    handoffs: z.array(Handoff).describe('Oldest first. Each was left by the session that accepted the one before.'),
    sessions: z.array(Session).describe('Of the sessions that they name, yours and those shared with you.'),
    has_more: z.boolean().describe('It goes on past an end. Ask for the chain of the handoff at that end.'),
  })
  .meta({ id: 'HandoffChain' });
export type HandoffChain = z.infer<typeof HandoffChain>;
