// Reads LoCoMo (Maharana, Lee, Tulyakov, Bansal, Barbieri and Fang, 2024), whose licence does not let us ship it.
import { readFileSync } from 'node:fs';

const UNANSWERABLE = 5;

const pathOf = (session) => `/sessions/${String(Number(session)).padStart(2, '0')}.md`;

function toSet({ conversation, qa }) {
  const sessions = Object.keys(conversation).flatMap((key) => /^session_(\d+)$/.exec(key)?.[1] ?? []);
  const turns = new Set(
    Object.values(conversation).flatMap((value) => (Array.isArray(value) ? value.map((turn) => turn.dia_id) : [])),
  );
  const documents = sessions.map((number) => {
    const lines = conversation[`session_${number}`].map(
      ({ speaker, text }) => `${speaker}: ${text.replace(/\s+/g, ' ').trim()}`,
    );
    return { path: pathOf(number), content: [conversation[`session_${number}_date_time`], ...lines].join('\n') };
  });
  const questions = qa
    .filter(({ category }) => category !== UNANSWERABLE)
    .map(({ question, evidence = [] }) => {
      // A few ids are misspelt, and a few name no turn.
      const named = [...evidence.join(' ').matchAll(/D:?(\d+):(\d+)/g)];
      const real = named.filter(([, session, turn]) => turns.has(`D${Number(session)}:${Number(turn)}`));
      return { text: question, answers: real.map(([, session]) => pathOf(session)) };
    });
  return { documents, questions: questions.filter(({ answers }) => answers.length > 0) };
}

/** A set for each conversation, with a document for each of its sessions. */
export const readLocomo = (file) => JSON.parse(readFileSync(file, 'utf8')).map(toSet);
