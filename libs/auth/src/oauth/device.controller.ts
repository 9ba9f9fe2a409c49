import { Body, Controller, Get, HttpCode, Post, Query, Req, Res, UseFilters } from '@nestjs/common';
import { ApiExcludeEndpoint } from '@nestjs/swagger';
import type { Request, Response } from 'express';
import { z } from 'zod';
import { DeviceOutcome, DeviceSignIn, label, PollDeviceSignIn, Slug, StartDeviceSignIn } from '#libs/contract';
import { addressOf, Database, html, Operation, Public, sendPage, Site, TakesForm } from '#libs/platform';
import { Caller, Requires, SignInStep } from '../access/decorators.js';
import type { Principal } from '../access/principal.js';
import { signInFailed } from '../sign-in/failures.js';
import { Decision, DECISION_BUTTONS, hiddenFields, loginPath, PageErrorFilter, signedInAs } from '../sign-in/pages.js';
import { Tenants } from '../tenants/tenants.js';
import { DEVICE_SIGN_IN_SECONDS, DeviceSignIns } from './device-sign-ins.js';

const POLL_SECONDS = 2;

const Visit = z.object({ code: label().optional(), tenant: Slug.optional() });
const Verdict = z.object({ code: label(), decision: Decision });

const CODE_FORM = html`<form action="/auth/device">
  <label for="code">The code that your terminal shows</label>
  <input id="code" name="code" required autofocus autocomplete="off" autocapitalize="characters" />
  <button class="primary">Continue</button>
</form>`;

@Controller('auth/device')
export class DeviceController {
  constructor(
    private readonly db: Database,
    private readonly devices: DeviceSignIns,
    private readonly tenants: Tenants,
    private readonly site: Site,
  ) {}

  @Post('start')
  @Public()
  @SignInStep('by hand')
  @Operation('Begin to sign a machine in', DeviceSignIn)
  async start(
    @Body({ schema: StartDeviceSignIn }) { name, tenant }: StartDeviceSignIn,
    @Req() request: Request,
  ): Promise<DeviceSignIn> {
    const { deviceCode, userCode } = await this.devices.start(name, addressOf(request));
    const page = `${this.site.urlFor(request)}/auth/device${tenant ? `?tenant=${tenant}` : ''}`;
    return {
      device_code: deviceCode,
      user_code: userCode,
      verification_uri: page,
      verification_uri_complete: `${page}${tenant ? '&' : '?'}code=${userCode}`,
      expires_in: DEVICE_SIGN_IN_SECONDS,
      interval: POLL_SECONDS,
    };
  }

  @Post('token')
  @Public()
  @SignInStep('automatic')
  @Operation("Ask whether a machine's sign-in is approved. The token is given once", DeviceOutcome)
  poll(@Body({ schema: PollDeviceSignIn }) { device_code }: PollDeviceSignIn): Promise<DeviceOutcome> {
    return this.devices.poll(device_code);
  }

  @Get()
  @Requires('self')
  @SignInStep('by hand')
  @ApiExcludeEndpoint()
  @UseFilters(PageErrorFilter)
  async ask(
    @Caller() caller: Principal,
    @Query({ schema: Visit }) visit: z.infer<typeof Visit>,
    @Res() response: Response,
  ): Promise<void> {
    const { slug } = await this.db.inTenant(caller.tenantId, (tx) => this.tenants.get(tx));
    const here = `/auth/device${visit.code ? `?code=${encodeURIComponent(visit.code)}` : ''}`;
    if (visit.tenant && visit.tenant !== slug) {
      if (caller.via === 'proxy')
        throw signInFailed(`You are signed in to the tenant ${slug}, not to ${visit.tenant}.`);
      return response.redirect(loginPath(here, visit.tenant));
    }
    if (!visit.code) return sendPage(response, 'Sign in a machine', CODE_FORM);

    const { userCode, name, address } = await this.devices.get(visit.code);
    const body = html`<p><strong>${name}</strong>, at ${address}, asks to act as you.</p>
      <p class="code">${userCode}</p>
      <p>Approve only if you ran <code>carryover login</code> yourself just now, and your terminal shows this code.</p>
      ${signedInAs(caller, slug, here)}
      <form method="post" action="/auth/device">${hiddenFields({ code: userCode })} ${DECISION_BUTTONS}</form>`;
    sendPage(response, 'Sign in this machine?', body);
  }

  @Post()
  @Requires('self')
  @TakesForm()
  @SignInStep('by hand')
  @HttpCode(200)
  @ApiExcludeEndpoint()
  @UseFilters(PageErrorFilter)
  async decide(
    @Caller() caller: Principal,
    @Body({ schema: Verdict }) verdict: z.infer<typeof Verdict>,
    @Res() response: Response,
  ): Promise<void> {
    if (verdict.decision === 'deny') {
      await this.devices.deny(verdict.code);
      return sendPage(response, 'Denied', html`<p>The machine has no access.</p>`);
    }
    await this.devices.approve(caller, verdict.code);
    sendPage(response, 'The machine is signed in', html`<p>Go back to your terminal. You can close this page.</p>`);
  }
}
