import { describe, expect, it } from '@jest/globals';
import { Caller } from './support/caller.js';
import { useWorld } from './support/world.js';

const world = useWorld({ worker: false });

describe('API keys', () => {
  it('are taken as a bearer token or in x-api-key', async () => {
    const member = await world.newMember();
    const me = { member: { id: member.about.id, role: 'member' }, tenant: { slug: member.about.tenant } };

    expect(await member.get('/v1/me')).toMatchObject(me);
    const reply = await new Caller(world.url).request('GET', '/v1/me', undefined, { 'x-api-key': member.key });
    expect(reply.body).toMatchObject(me);
  });
});
