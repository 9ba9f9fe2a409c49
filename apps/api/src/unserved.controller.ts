import { All, Controller, Post, Req } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request } from 'express';
import { Requires } from '#libs/auth';
import { notSupported } from '#libs/platform';

const RESOURCES = ['agents', 'environments', 'skills', 'vaults', 'deployments', 'deployment_runs', 'dreams', 'files'];
const OF_SESSIONS = ['resources', 'threads', 'fork'];

/** The parts of the Managed Agents API that we lack. A client that asks for one is told so, by name. */
@Controller('v1')
@ApiExcludeController()
export class UnservedController {
  @All(RESOURCES.map((name) => `${name}{/*rest}`))
  @Requires('workspace.read')
  resource(@Req() { path }: Request): never {
    throw notSupported(`${path.split('/')[2]}`);
  }

  @All(OF_SESSIONS.map((name) => `sessions/:id/${name}{/*rest}`))
  @Requires('workspace.read')
  ofSession(@Req() { path }: Request): never {
    throw notSupported(`a session's ${path.split('/')[4]}`);
  }

  @Post('sessions')
  @Requires('session.use')
  hostedSession(): never {
    throw notSupported('hosted sessions. Record one with POST /v1/sessions/attach');
  }
}
