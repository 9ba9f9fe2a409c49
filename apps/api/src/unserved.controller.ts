import { All, Controller, Post, Req } from '@nestjs/common';
import { ApiExcludeController } from '@nestjs/swagger';
import type { Request } from 'express';
import { Requires } from '#libs/auth';
import { notSupported } from '#libs/platform';

const RESOURCES = ['skills', 'vaults', 'deployments', 'deployment_runs', 'dreams', 'files'];

/** The parts of the Managed Agents API that we lack. A client that asks for one is told so, by name. */
@Controller('v1')
@ApiExcludeController()
export class UnservedController {
  @All(RESOURCES.map((name) => `${name}{/*rest}`))
  @Requires('workspace.read')
  resource(@Req() { path }: Request): never {
    throw notSupported(`${path.split('/')[2]}`);
  }

  @All(['sessions/:id/threads{/*rest}', 'sessions/:id/resources/*rest'])
  @Requires('workspace.read')
  ofSession(@Req() { path }: Request): never {
    throw notSupported(
      path.includes('/threads') ? "a session's threads" : 'reading or changing one resource of a session',
    );
  }

  @Post('sessions/:id/resources')
  @Requires('session.use')
  addResource(): never {
    throw notSupported('adding a resource to a session. Stores are attached when it is created');
  }
}
