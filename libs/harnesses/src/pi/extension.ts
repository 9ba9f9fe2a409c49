/** The briefing joins the system prompt, so it is not in the transcript and no compaction takes it away. */
export const EXTENSION = `
export default function (pi) {
  let briefing;

  async function tell({ type, reason, prompt }, context) {
    try {
      const { sessionManager: session, cwd } = context;
      const reply = await send({ type, reason, prompt, cwd, id: session.getSessionId(), file: session.getSessionFile() });
      briefing = reply.briefing ?? briefing;
      if (reply.notice) context.ui.notify(reply.notice, 'warning');
    } catch {
      // The session is gone, and its context with it.
    }
  }

  for (const type of ['session_start', 'tool_result', 'session_compact', 'agent_end'])
    pi.on(type, (event, context) => void tell(event, context));
  pi.on('session_shutdown', tell);
  pi.on('before_agent_start', async (event, context) => {
    await tell(event, context);
    return briefing ? { systemPrompt: event.systemPrompt + '\\n\\n' + briefing } : undefined;
  });
}
`;
