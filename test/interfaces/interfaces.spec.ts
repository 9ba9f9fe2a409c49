import { fileURLToPath } from 'node:url';
import { expect, it } from '@jest/globals';
import { useWorld } from '../support/world.js';
import { checkSnapshots } from './snapshot.js';
import { cliSurface, mcpSurface, openApiSurface, variablesSurface } from './surfaces.js';

const SNAPSHOTS = fileURLToPath(new URL('snapshots', import.meta.url));

const world = useWorld({ worker: false });

it('breaks no route, MCP tool, command or variable that the snapshots have', async () => {
  const member = await world.newMember({ role: 'admin' });
  const surfaces = {
    openapi: await openApiSurface(member),
    mcp: await mcpSurface(member),
    cli: cliSurface(),
    variables: variablesSurface(),
  };

  expect(checkSnapshots(SNAPSHOTS, surfaces, { refresh: process.env.REFRESH_SNAPSHOTS === '1' })).toEqual([]);
});
