import type { Response } from 'express';

export class Html {
  constructor(readonly markup: string) {}
}

type Part = string | Html | Part[] | false | null | undefined;

function markupOf(part: Part): string {
  if (part instanceof Html) return part.markup;
  if (Array.isArray(part)) return part.map(markupOf).join('');
  return part ? part.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`) : '';
}

/** Markup in which every value that is not itself `Html` stays text. */
export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(String.raw({ raw: strings }, ...parts.map(markupOf)));
}

const STYLE = new Html(`
  :root { color-scheme: light dark; --accent: #2457d6; --line: #8884 }
  body { font: 16px/1.55 system-ui, sans-serif; max-width: 32rem; margin: 12vh auto; padding: 0 1.25rem }
  header, small { opacity: .7 }
  h1 { font-size: 1.5rem; margin: .25rem 0 1rem }
  p, li, pre { overflow-wrap: anywhere }
  pre, .code { background: #8882; border-radius: .5rem; padding: .75rem 1rem; white-space: pre-wrap }
  .code { font: 600 1.75rem ui-monospace, monospace; letter-spacing: .12em; text-align: center }
  form { display: flex; flex-wrap: wrap; gap: .5rem; margin: 1.25rem 0 }
  label { flex-basis: 100% }
  input, button, .button { font: inherit; padding: .5rem 1rem; border: 1px solid var(--line); border-radius: .5rem }
  button, .button { cursor: pointer; background: none; color: inherit; text-decoration: none; display: inline-block }
  .primary { background: var(--accent); border-color: var(--accent); color: #fff }`);

/** These pages run no script, and cannot be framed. */
export function sendPage(response: Response, title: string, body: Html): void {
  const page = html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <link rel="icon" href="data:," />
        <title>${title} · Carryover</title>
        <style>
          ${STYLE}
        </style>
      </head>
      <body>
        <header>Carryover</header>
        <main>
          <h1>${title}</h1>
          ${body}
        </main>
      </body>
    </html>`;
  response.set({
    'content-security-policy':
      "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; frame-ancestors 'none'",
    'referrer-policy': 'same-origin',
  });
  response.type('html').send(page.markup);
}
