/** The briefing joins the system prompt, so it is not in the transcript and no compaction takes it away. */
export const EXTENSION = String.raw`
export default function (pi) {
  let briefing;
  let over = false;

  async function tell({ type, prompt }, context) {
    if (over) return;
    over = type === 'session_shutdown';
    try {
      const { sessionManager: session, cwd } = context;
      const file = session.getSessionFile();
      if (!file) return;
      const reply = await send({ type, prompt, cwd, id: session.getSessionId(), file });
      briefing = reply.briefing ?? briefing;
      if (reply.notice) context.ui.notify(reply.notice, 'warning');
    } catch {
      // The session is gone, and its context with it.
    }
  }

  for (const type of ['tool_result', 'session_compact', 'agent_end'])
    pi.on(type, (event, context) => void tell(event, context));
  pi.on('session_start', (event, context) => {
    over = false;
    void tell(event, context);
  });
  pi.on('session_shutdown', tell);
  pi.on('before_agent_start', async (event, context) => {
    await tell(event, context);
    return briefing ? { systemPrompt: event.systemPrompt + '\n\n' + briefing } : undefined;
  });
}
`;
