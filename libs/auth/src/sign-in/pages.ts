import { Catch } from '@nestjs/common';
import type { Response } from 'express';
import { z } from 'zod';
import { ERRORS, LIMITS, Slug } from '#libs/contract';
import { ErrorFilter, html, requestIdOf, sendPage, type AppError, type Html } from '#libs/platform';
import type { Principal } from '../access/principal.js';

/** Browsers drop tabs and line breaks from a URL and read `\` as `/`, so only plain characters pass. */
export const LocalPath = z
  .string()
  .max(
    LIMITS.returnPath,
    `the address that asked for this sign-in is over the limit of ${LIMITS.returnPath} characters`,
  )
  .regex(/^\/(?!\/)[!-[\]-~]*$/, 'must be a path on this server');

export function loginPath(returnTo: string, tenant?: string): string {
  return `/auth/login?${new URLSearchParams({ ...(tenant && { tenant }), return_to: returnTo }).toString()}`;
}

/** Says in whose name something is about to be approved. */
export function signedInAs({ email, via }: Principal, tenantSlug: string, returnTo: string): Html {
  const change = via === 'browser' && html`<a href="${loginPath(returnTo)}">Change</a>`;
  return html`<p>You are <strong>${email}</strong> in the tenant <strong>${tenantSlug}</strong>. ${change}</p>`;
}

export function hiddenFields(fields: Record<string, string | undefined>): Html[] {
  return Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : html`<input type="hidden" name="${name}" value="${value}" />`,
  );
}

export const Decision = z.enum(['approve', 'deny']);

export const DECISION_BUTTONS = html`<button class="primary" name="decision" value="approve">Approve</button>
  <button name="decision" value="deny">Deny</button>`;

/** For the routes that a browser shows. A program that asks for JSON gets the usual envelope. */
@Catch()
export class PageErrorFilter extends ErrorFilter {
  protected override send(error: AppError, response: Response): void {
    const request = response.req;
    if (request.accepts('html', 'json') === 'json') return super.send(error, response);
    if (error.code === 'auth_required' && request.method === 'GET') {
      return response.redirect(loginPath(request.originalUrl, Slug.safeParse(request.query.tenant).data));
    }
    const title = ERRORS[error.code].status === 403 ? 'No access' : 'That did not work';
    const body = html`<p>${error.message}</p>
      <p><a href="/">Start again</a></p>
      <small>${error.code} · ${requestIdOf(response)}</small>`;
    sendPage(response, title, body);
  }
}
