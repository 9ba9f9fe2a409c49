// What every view of the console stands on: signing in, the frame, and getting over the server's absence.
import { expect, it } from '@jest/globals';
import { describeConsole, newTeam } from '../../support/console.js';
import { useWorldWithProvider } from '../../support/identity-provider.js';

const { world, provider } = useWorldWithProvider();

describeConsole(world, 'the console', (browsers) => {
  it('signs a new hire in through the provider, at the address that they were sent, and out again', async () => {
    const [{ lead }, person] = [await newTeam(world), provider.addPerson()];
    await lead.post('/v1/invitations', { email: person.email });
    const tab = await browsers.anyone({ otherHosts: [provider.issuer] });

    await tab.open('/w/default?from=mail');
    await tab.inspect('signed-out');
    await tab.press('Sign in', 'link');
    await tab.page.fill('[name=login]', person.sub);
    await tab.press('Go');

    await tab.sees(person.email);
    expect(tab.page.url()).toBe(`${world.url}/w/default?from=mail`);
    await tab.press(new RegExp(person.email));
    await tab.press('Sign out', 'menuitem');
    await tab.sees('You are signed out');
  });
});
